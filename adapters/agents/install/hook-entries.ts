// The three agents nest hooks alike: hooks.<event>[group].hooks[entry].
import type { JSONPath } from "jsonc-parser";
import * as z from "zod";
import type { Draft } from "./draft.js";
import { type HookCommand, readHookCommand } from "./hook-command.js";

const groups = z.array(
  z.looseObject({
    matcher: z.string().optional(),
    hooks: z.array(z.looseObject({ command: z.string().optional(), timeout: z.number().optional() })).optional(),
  }),
);

export interface HookEntry extends HookCommand {
  path: JSONPath;
  /** What to remove to be rid of it: its whole group, if it is alone there. */
  extent: JSONPath;
  matcher?: string;
  /** In the agent's own unit. */
  timeout?: number;
}

/** sayso's hooks for one event. */
export function findHooks(settings: Draft, name: string, event: string): HookEntry[] {
  const { hooks } = settings.parse(z.looseObject({ hooks: z.looseObject({ [event]: groups.optional() }).optional() }));
  return (hooks?.[event] ?? []).flatMap(({ matcher, hooks: entries = [] }, group) =>
    entries.flatMap(({ command = "", timeout }, index) => {
      const ours = readHookCommand(name, command);
      const path = ["hooks", event, group, "hooks", index];
      return ours ? [{ ...ours, path, extent: entries.length === 1 ? path.slice(0, 3) : path, matcher, timeout }] : [];
    }),
  );
}

/** Leaves exactly one of sayso's hooks. It keeps its place, by which Codex remembers trust for it and its neighbours. */
export function putHook(settings: Draft, name: string, event: string, matcher: string, hook: object): void {
  const kept = findHooks(settings, name, event).findIndex((entry) => entry.matcher === matcher);
  removeHooks(settings, name, event, kept);
  const [entry] = findHooks(settings, name, event);
  if (entry) settings.set(entry.path, hook);
  else settings.include(["hooks", event], [{ matcher, hooks: [hook] }]);
}

export function removeHooks(settings: Draft, name: string, event: string, except = -1): void {
  for (let index = findHooks(settings, name, event).length - 1; index >= 0; index--) {
    const entry = findHooks(settings, name, event)[index];
    if (entry && index !== except) settings.remove(entry.extent);
  }
}
