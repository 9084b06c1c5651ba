import { existsSync } from "node:fs";
import { SaysoError } from "../../../src/base/error.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import { ensureStateDir } from "../../../src/config/state.js";
import type { HookOptions } from "../hook/options.js";
import { Draft, saveDrafts } from "./draft.js";
import { findProgram } from "./find-program.js";
import { HOOK_TIMEOUT_MS, writeHookCommand } from "./hook-command.js";
import { doubleHooks, hasHook, inspectHooks } from "./hook-findings.js";
import { findHooks, type HookedAgent, putHook, removeHooks, settingsOf } from "./hooked-agent.js";
import type { Installer, InstallOptions, InstallResult, InstallTarget } from "./installer.js";
import { putResume, removeResume } from "./resume-entry.js";

export function hookInstaller(agent: HookedAgent): Installer {
  return {
    name: agent.name,
    title: agent.title,
    detect: () => findProgram(agent.program) !== undefined || existsSync(agent.userDir()),
    isInstalled: (target) => hasHook(agent, target),
    install: (options) => install(agent, options),
    uninstall: (options) => uninstall(agent, options),
    inspect: (options) => inspectHooks(agent, options),
  };
}

function install(agent: HookedAgent, options: InstallOptions): InstallResult {
  const { name, event, dialogEvent, shellTool } = agent;
  const settings = settingsOf(agent, options.projectDir);
  const config = new Draft(options.configFile);
  const keyboard = dialogEvent !== undefined && options.keyboard !== false;
  const command = writeHookCommand(name, options, keyboard ? ["--keyboard"] : []);
  const hook = { type: "command", command, timeout: HOOK_TIMEOUT_MS / agent.timeoutUnitMs, ...agent.fields };

  const formerDir = locateStateDir(installedOptions(agent, settings)?.stateDir ?? options.stateDir);
  if (formerDir !== options.stateDir) agent.unprotect?.(settings, formerDir, false);
  putHook(settings, name, event, shellTool, hook);
  if (keyboard) putHook(settings, name, dialogEvent, shellTool, hook);
  else if (dialogEvent) removeHooks(settings, name, dialogEvent);
  const others = agent.protect?.(settings, options.stateDir) ?? [];
  putResume(config, options.agent ?? name, resumeCommand(agent));

  ensureStateDir(options.stateDir);
  const changed = saveDrafts([config, ...others, settings]);
  const notes = [
    ...agent.notes(options),
    ...(options.projectDir
      ? [`${settings.file} now names paths on this machine: keep it out of version control.`]
      : []),
    ...doubleHooks(agent, options.projectDir).map(({ message, remedy }) => `${message}: ${remedy}`),
  ];
  return { changed, notes };
}

function uninstall(agent: HookedAgent, options: InstallTarget): InstallResult {
  const settings = settingsOf(agent, options.projectDir);
  const installed = installedOptions(agent, settings);
  const userWide = options.projectDir === undefined;
  for (const event of [agent.event, agent.dialogEvent]) if (event) removeHooks(settings, agent.name, event);
  if (settings.text === settings.saved) return { changed: [], notes: [] };
  const others = agent.unprotect?.(settings, locateStateDir(installed?.stateDir ?? options.stateDir), userWide) ?? [];
  // Other projects may still need what is shared between them.
  const config = new Draft(options.configFile);
  if (userWide) removeResume(config, installed?.agent ?? agent.name, resumeCommand(agent));
  const notes = [`${agent.title} now follows only its own permission settings: check that they ask where you want.`];
  return { changed: saveDrafts([settings, ...others, config]), notes };
}

/** A full path where there is one, since a daemon that runs as a service has little on its PATH. */
function resumeCommand(agent: HookedAgent): string[] {
  return [findProgram(agent.program) ?? agent.program, ...agent.resumeArgs()];
}

function installedOptions(agent: HookedAgent, settings: Draft): HookOptions | undefined {
  const [entry] = findHooks(settings, agent.name, agent.event);
  try {
    return entry?.options();
  } catch (error) {
    // A hook with a mistyped option is replaced or removed like any other.
    if (error instanceof SaysoError) return undefined;
    throw error;
  }
}
