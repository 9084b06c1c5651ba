// Runs inside the agent. An agent that has the plugin both user-wide and in a project loads both copies into one
// process. If they would ask the same questions, only one of them does.
import type { PluginSettings } from "./messages.js";

interface SharedByCopies {
  /** For each object that the agent has handed to its plugins: the copies that act on it. */
  acting: WeakMap<object, PluginSettings[]>;
  /** The courier takes one call at a time for a session, so two listeners would keep cutting each other off. */
  listening: Set<string>;
}

const host: typeof globalThis & { saysoCopies?: SharedByCopies } = globalThis;
host.saysoCopies ??= { acting: new WeakMap(), listening: new Set() };
const { acting, listening } = host.saysoCopies;

/**
 * The settings of the copy that acts, which may be `own`. `given` is an object that the agent hands to every plugin in
 * turn. So a copy only ever gives way to one that has really been called.
 */
export function actingCopy(given: object, own: PluginSettings): PluginSettings {
  const earlier = acting.get(given) ?? [];
  const twin = earlier.find(({ duty }) => duty === own.duty);
  if (!twin) acting.set(given, [...earlier, own]);
  return twin ?? own;
}

/** False if another copy listens there for this session. Otherwise this one does, until the signal is aborted. */
export function claimListening(socketPath: string, session: string, signal: AbortSignal): boolean {
  const key = JSON.stringify([socketPath, session]);
  if (listening.has(key)) return false;
  listening.add(key);
  signal.addEventListener("abort", () => listening.delete(key));
  return true;
}
