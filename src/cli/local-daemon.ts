// What a command asks of the daemon in its state directory.
import { statSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import { SECOND } from "../base/duration.js";
import { hasCode } from "../base/error.js";
import { socketPath } from "../base/state-dir.js";
import { callDaemon } from "../client/transport.js";
import { envFile, type Locations } from "../config/state.js";
import type { ChannelHealth } from "../model/channel.js";

export interface Health {
  /** Version 0.1.0 gives none of the optional fields. */
  version?: string;
  role?: "active" | "standby";
  policy: { error?: string };
  config?: { needsRestart: string[]; error?: string };
  ledger?: { error?: string; problem?: string; remedy?: string };
  channels: Partial<Record<string, ChannelHealth>>;
}

export function callOperator(stateDir: string, method: "GET" | "POST", path: string, body?: object): Promise<unknown> {
  return callDaemon({ stateDir, socket: "operator.sock", method, path, body });
}

export const isActive = (health: Health | undefined): boolean => health !== undefined && health.role !== "standby";

/** Undefined if no daemon runs. Throws if one does and gives no answer. */
export async function daemonHealth(stateDir: string): Promise<Health | undefined> {
  try {
    const call = { stateDir, socket: "agent.sock", method: "GET", path: "/v1/health", silenceMs: 10 * SECOND } as const;
    return (await callDaemon(call)) as Health;
  } catch (error) {
    if (hasCode(error, "no_daemon")) return undefined;
    throw error;
  }
}

/** Says that the daemon is older than this program, if it is. An upgrade leaves the old daemon running. */
export function outdatedText({ version = "0.1.0" }: Health): string | undefined {
  if (version.localeCompare(manifest.version, "en", { numeric: true }) >= 0) return undefined;
  return `the daemon runs sayso ${version}, which is older than this command (${manifest.version})`;
}

export async function warnIfOutdated(stateDir: string): Promise<void> {
  // If the daemon does not answer, the command's own call says so.
  const health = await daemonHealth(stateDir).catch(() => undefined);
  const outdated = health && outdatedText(health);
  if (outdated) console.error(`sayso: ${outdated}; restart it (sayso doctor says how)`);
}

/** What the running daemon takes up only by a restart, as sentences. */
export function unreadChanges({ stateDir, configFile }: Locations, { config }: Health): string[] {
  if (config) {
    const keys = config.needsRestart.join(", ");
    return keys ? [`${configFile} has changed in what the daemon reads only when it starts: ${keys}`] : [];
  }
  // Version 0.1.0 takes up no change, and does not say so. Its socket is as old as its start.
  const changedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const startedAt = changedAt(socketPath(stateDir, "agent.sock"));
  const changed = [configFile, envFile(stateDir)].filter((file) => changedAt(file) > startedAt);
  return changed.map((file) => `${file} has changed since the daemon read it`);
}
