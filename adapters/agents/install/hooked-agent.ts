import { join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import * as z from "zod";
import type { SelfCommand } from "../../../src/config/versioned-path.js";
import type { HookDialect } from "../hook/dialect.js";
import { FileDraft } from "./draft.js";
import { type HookCommand, readHookCommand } from "./hook-command.js";
import type { Finding, InstallOptions, InstallTarget, Trouble, WrappingCheck } from "./installer.js";

/** What is wrong with a hook, in words that follow its name. */
export type Fault = [level: Trouble["level"], text: string];

/** What differs between the agents that call `sayso hook`. */
export interface HookedAgent {
  name: string;
  title: string;
  dialect: HookDialect;
  program: string;
  /** Its resume command, followed by any that load a policy which installing takes out. */
  resumeCommands(program: string, self: SelfCommand): [string[], ...string[][]];
  userDir(): string;
  /** Its directory in a project. */
  folder: string;
  settingsName: string;
  event: string;
  /** The event that fires only when it would ask. */
  promptEvent?: string;
  /** Its own dialog is live while a hook waits on that event. */
  hasLiveDialog?: boolean;
  /** The events that only tell what a session is doing. */
  reportEvents: string[];
  /** The events that follow a tool, and the tools besides the shell that may change files. */
  afterEvents: string[];
  editTools: string;
  /** The tools that run commands, the usual one first. */
  shellTools: [string, ...string[]];
  /** A regular expression for the other tools that `event` is to fire for. Default: every tool. */
  actionTools?: string;
  timeoutUnitMs: number;
  /** The hook's fields besides its type, command and timeout. */
  fields: object;
  /** Closes its ways round the hook and into the state directory. Returns any other file that this takes. */
  protect?(settings: FileDraft, options: InstallOptions): FileDraft[];
  unprotect?(settings: FileDraft, stateDir: string, userWide: boolean): FileDraft[];
  /** What `protect` would close, and is open. */
  gaps?(settings: FileDraft, target: InstallTarget): Fault[];
  /** Whether its commands can be confined, where these settings hold the hook. */
  wrapping(settings: FileDraft, target: InstallTarget): WrappingCheck;
  notes(options: InstallOptions): string[];
  /** What is left to do by hand after uninstalling. */
  afterUninstall?: string;
  /** Why it would skip a hook that is in these settings. */
  obstacles(settings: FileDraft, projectDir: string | undefined): Promise<Finding[]>;
}

/** Every event that sayso may have a hook for. */
export function eventsOf({ event, promptEvent, reportEvents, afterEvents }: HookedAgent): string[] {
  return [event, ...(promptEvent ? [promptEvent] : []), ...reportEvents, ...afterEvents];
}

export function toolMatcher({ shellTools, actionTools }: HookedAgent): string {
  return actionTools === undefined ? "*" : `^(${[...shellTools, actionTools].join("|")})$`;
}

const matchesAll = ({ matcher }: HookEntry): boolean => !matcher || matcher === "*";

export function coversShell({ shellTools: [usual] }: HookedAgent, entry: HookEntry): boolean {
  return matchesAll(entry) || !!entry.matcher?.includes(usual);
}

export function coversActions(agent: HookedAgent, entry: HookEntry): boolean {
  return !entry.options().shellOnly && (matchesAll(entry) || entry.matcher === toolMatcher(agent));
}

export function settingsOf(agent: HookedAgent, projectDir: string | undefined): FileDraft {
  return new FileDraft(join(projectDir ? join(projectDir, agent.folder) : agent.userDir(), agent.settingsName));
}

// The three agents nest hooks alike: hooks.<event>[group].hooks[entry].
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
export function findHooks(settings: FileDraft, name: string, event: string): HookEntry[] {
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
export function putHook(
  settings: FileDraft,
  name: string,
  event: string,
  matcher: string | undefined,
  hook: object,
): void {
  // A group that holds nothing else can take the new matcher.
  const kept = findHooks(settings, name, event).findIndex(
    (entry) => entry.matcher === matcher || (matcher !== undefined && entry.extent.length < entry.path.length),
  );
  removeHooks(settings, name, event, kept);
  const [entry] = findHooks(settings, name, event);
  if (entry) {
    settings.set([...entry.path.slice(0, 3), "matcher"], matcher);
    settings.set(entry.path, hook);
  } else {
    settings.include(["hooks", event], [{ ...(matcher && { matcher }), hooks: [hook] }]);
  }
}

export function removeHooks(settings: FileDraft, name: string, event: string, except = -1): void {
  for (let index = findHooks(settings, name, event).length - 1; index >= 0; index--) {
    const entry = findHooks(settings, name, event)[index];
    if (entry && index !== except) settings.remove(entry.extent);
  }
}
