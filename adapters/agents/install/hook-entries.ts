// Puts sayso's hooks into an agent's settings, and takes them out.
import { dirname } from "node:path";
import type { FileDraft } from "./draft.js";
import {
  HOOK_TIMEOUT_MS,
  REPORT_TIMEOUT_MS,
  writeAfterCommand,
  writeHookCommand,
  writeReportCommand,
} from "./hook-command.js";
import type { WantedHook } from "./hook-formats.js";
import { eventsOf, formatOf, type HookedAgent, hooksOf, toolMatcher } from "./hooked-agent.js";
import type { InstallOptions } from "./installer.js";

/** Codex warns at every start if the hook for its exit is given longer. */
const EXIT_TIMEOUT_MS = 3000;

export function putHooks(agent: HookedAgent, settings: FileDraft, options: InstallOptions): void {
  if (agent.ownFile) settings.text = `${JSON.stringify(agent.ownFile, null, 2)}\n`;
  const wanted = hooksFor(agent, options);
  for (const event of eventsOf(agent)) {
    const hook = wanted.get(event);
    if (hook) putHook(agent, settings, event, hook);
    else removeHooks(agent, settings, event);
  }
}

export function removeAllHooks(agent: HookedAgent, settings: FileDraft): void {
  if (agent.ownFile) Object.assign(settings, { text: undefined, prunesUpTo: dirname(dirname(settings.file)) });
  else for (const event of eventsOf(agent)) removeHooks(agent, settings, event);
}

const hasKeyboard = (agent: HookedAgent, { keyboard }: InstallOptions): boolean =>
  agent.hasLiveDialog === true && keyboard !== false;

/** The line of the events that decide. */
export function gateLine(agent: HookedAgent, options: InstallOptions): string {
  return writeHookCommand(agent.name, options, hasKeyboard(agent, options), agent.deny);
}

/** The hook for each event that is to have one. */
function hooksFor(agent: HookedAgent, options: InstallOptions): Map<string, WantedHook> {
  const { name, event, secondEvent, promptEvent, shellTools, timeoutUnitMs, fields } = agent;
  const gate = { line: gateLine(agent, options), timeout: HOOK_TIMEOUT_MS / timeoutUnitMs, fields };
  const hooks = new Map<string, WantedHook>();
  const timeout = REPORT_TIMEOUT_MS / timeoutUnitMs;
  const changing = `^(${[...shellTools, ...(options.shellOnly ? [] : [agent.editTools])].join("|")})$`;
  const after = { line: writeAfterCommand(name, options), matcher: changing, timeout };
  for (const afterEvent of agent.afterEvents) hooks.set(afterEvent, after);
  if (secondEvent)
    hooks.set(secondEvent.name, { ...gate, matcher: options.shellOnly ? secondEvent.shellMatcher : undefined });
  if (options.shellOnly) {
    const matcher = shellTools.join("|");
    hooks.set(event, { ...gate, matcher });
    if (promptEvent && hasKeyboard(agent, options)) hooks.set(promptEvent, { ...gate, matcher });
    return hooks;
  }
  hooks.set(event, { ...gate, matcher: toolMatcher(agent) });
  // The hook itself leaves a prompt for a tool that it does not know to the agent.
  if (promptEvent) hooks.set(promptEvent, { ...gate, matcher: "*" });
  const line = writeReportCommand(name, options);
  for (const each of agent.reportEvents) {
    const within = each === "SessionEnd" ? EXIT_TIMEOUT_MS / timeoutUnitMs : timeout;
    hooks.set(each, { line, timeout: within, fields: agent.reportFields?.[each] });
  }
  return hooks;
}

/** Leaves exactly one of sayso's hooks. It keeps its place, by which Codex remembers trust for it and its neighbours. */
function putHook(agent: HookedAgent, settings: FileDraft, event: string, hook: WantedHook): void {
  const format = formatOf(agent);
  const kept = hooksOf(agent, settings, event).findIndex((entry) => format.canReplace(entry, hook));
  removeHooks(agent, settings, event, kept);
  const [entry] = hooksOf(agent, settings, event);
  if (entry) format.replace(settings, entry, hook);
  else format.add(settings, event, hook);
}

function removeHooks(agent: HookedAgent, settings: FileDraft, event: string, except = -1): void {
  for (let index = hooksOf(agent, settings, event).length - 1; index >= 0; index--) {
    const entry = hooksOf(agent, settings, event)[index];
    if (entry && index !== except) settings.remove(entry.extent);
  }
}
