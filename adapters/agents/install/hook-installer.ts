import { existsSync } from "node:fs";
import { SaysoError } from "../../../src/base/error.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import { ensureStateDir } from "../../../src/config/state.js";
import type { HookOptions } from "../hook/options.js";
import { FileDraft, saveDrafts } from "./draft.js";
import { findProgram } from "./find-program.js";
import {
  HOOK_TIMEOUT_MS,
  REPORT_TIMEOUT_MS,
  writeAfterCommand,
  writeHookCommand,
  writeReportCommand,
} from "./hook-command.js";
import { checkWrapping, doubleHooks, hasHook, inspectHooks } from "./hook-findings.js";
import {
  eventsOf,
  findHooks,
  type HookedAgent,
  putHook,
  removeHooks,
  settingsOf,
  toolMatcher,
} from "./hooked-agent.js";
import type { Installer, InstallOptions, InstallResult, InstallTarget } from "./installer.js";
import { configAfterUninstall, putResume } from "./resume-entry.js";

/** Codex warns at every start if the hook for its exit is given longer. */
const EXIT_TIMEOUT_MS = 3000;

export function hookInstaller(agent: HookedAgent): Installer {
  return {
    name: agent.name,
    title: agent.title,
    detect: () => findProgram(agent.program) !== undefined || existsSync(agent.userDir()),
    isInstalled: (target) => hasHook(agent, target),
    install: (options) => install(agent, options),
    uninstall: (options) => uninstall(agent, options),
    inspect: (options) => inspectHooks(agent, options),
    wrapping: (target) => checkWrapping(agent, target),
  };
}

function install(agent: HookedAgent, options: InstallOptions): InstallResult {
  if (options.cardAfter !== undefined && !agent.hasLiveDialog) {
    throw new SaysoError("usage", `--card-after does not apply to ${agent.title}, which shows no dialog beside a card`);
  }
  const settings = settingsOf(agent, options.projectDir);
  const config = new FileDraft(options.configFile);
  const formerDir = locateStateDir(installedOptions(agent, settings)?.stateDir ?? options.stateDir);
  const undone = formerDir === options.stateDir ? [] : (agent.unprotect?.(settings, formerDir, false) ?? []);
  const wanted = hooksFor(agent, options);
  for (const event of eventsOf(agent)) {
    const entry = wanted.get(event);
    if (entry) putHook(settings, agent.name, event, entry.matcher, entry.hook);
    else removeHooks(settings, agent.name, event);
  }
  const others = agent.protect?.(settings, options) ?? [];
  const id = options.agent ?? agent.name;
  putResume(config, id, ...resumeCommands(agent, options));
  if (options.endNotice === false) config.set(["notices", "finished"], false);

  ensureStateDir(options.stateDir);
  const stale = undone.filter(({ file }) => !others.some((other) => other.file === file));
  const changed = saveDrafts([config, ...others, settings, ...stale]);
  const { trouble } = process.platform === "linux" ? agent.wrapping(settings, options) : {};
  const notes = [
    ...agent.notes(options),
    ...(trouble ? [`Its commands cannot be confined, since ${trouble.message}: ${trouble.remedy}.`] : []),
    ...(options.projectDir
      ? [`${settings.file} now names paths on this machine: keep it out of version control.`]
      : []),
    ...doubleHooks(agent, options.projectDir).map(({ message, remedy }) => `${message}: ${remedy}`),
  ];
  return { changed, notes };
}

/** The hook for each event that is to have one. Without a matcher, it runs for every tool. */
function hooksFor(agent: HookedAgent, options: InstallOptions): Map<string, { matcher?: string; hook: object }> {
  const { name, event, promptEvent, shellTools, timeoutUnitMs } = agent;
  const keyboard = agent.hasLiveDialog === true && options.keyboard !== false;
  const command = writeHookCommand(name, options, keyboard);
  const hook = { type: "command", command, timeout: HOOK_TIMEOUT_MS / timeoutUnitMs, ...agent.fields };
  const hooks = new Map<string, { matcher?: string; hook: object }>();
  const timeout = REPORT_TIMEOUT_MS / timeoutUnitMs;
  const after = { type: "command", command: writeAfterCommand(name, options), timeout };
  const changing = `^(${[...shellTools, ...(options.shellOnly ? [] : [agent.editTools])].join("|")})$`;
  for (const afterEvent of agent.afterEvents) hooks.set(afterEvent, { matcher: changing, hook: after });
  if (options.shellOnly) {
    const matcher = shellTools.join("|");
    hooks.set(event, { matcher, hook });
    if (promptEvent && keyboard) hooks.set(promptEvent, { matcher, hook });
    return hooks;
  }
  hooks.set(event, { matcher: toolMatcher(agent), hook });
  // The hook itself leaves a prompt for a tool that it does not know to the agent.
  if (promptEvent) hooks.set(promptEvent, { matcher: "*", hook });
  const report = { type: "command", command: writeReportCommand(name, options), timeout };
  const last = { ...report, timeout: EXIT_TIMEOUT_MS / timeoutUnitMs };
  for (const each of agent.reportEvents) hooks.set(each, { hook: each === "SessionEnd" ? last : report });
  return hooks;
}

function uninstall(agent: HookedAgent, options: InstallTarget): InstallResult {
  const settings = settingsOf(agent, options.projectDir);
  const installed = installedOptions(agent, settings);
  const userWide = options.projectDir === undefined;
  for (const event of eventsOf(agent)) removeHooks(settings, agent.name, event);
  if (settings.text === settings.saved) return { changed: [], notes: [] };
  const others = agent.unprotect?.(settings, locateStateDir(installed?.stateDir ?? options.stateDir), userWide) ?? [];
  const id = installed?.agent ?? agent.name;
  const config = configAfterUninstall(options, agent.name, id, resumeCommands(agent, options));
  const notes = [
    `${agent.title} now follows only its own permission settings: check that they ask where you want.`,
    ...(agent.afterUninstall ? [agent.afterUninstall] : []),
  ];
  return { changed: saveDrafts([settings, ...others, config]), notes };
}

/** A full path where there is one, since a daemon that runs as a service has little on its PATH. */
function resumeCommands(agent: HookedAgent, { self }: InstallTarget): [string[], ...string[][]] {
  return agent.resumeCommands(findProgram(agent.program) ?? agent.program, self);
}

function installedOptions(agent: HookedAgent, settings: FileDraft): HookOptions | undefined {
  const [entry] = findHooks(settings, agent.name, agent.event);
  try {
    return entry?.options();
  } catch (error) {
    // A hook with a mistyped option is replaced or removed like any other.
    if (error instanceof SaysoError) return undefined;
    throw error;
  }
}
