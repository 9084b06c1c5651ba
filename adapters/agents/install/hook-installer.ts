import { existsSync } from "node:fs";
import { SaysoError } from "../../../src/base/error.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import { ensureStateDir } from "../../../src/config/state.js";
import type { HookOptions } from "../hook/options.js";
import { FileDraft, saveDrafts } from "./draft.js";
import { findProgram } from "./find-program.js";
import { putHooks, removeAllHooks } from "./hook-entries.js";
import { checkWrapping, doubleHooks, hasHook, inspectHooks } from "./hook-findings.js";
import { type HookedAgent, hooksOf, settingsOf } from "./hooked-agent.js";
import type { Installer, InstallOptions, InstallResult, InstallTarget } from "./installer.js";
import { configAfterUninstall, putResume } from "./resume-entry.js";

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
  if (options.parkAfter !== undefined && !agent.resumeCommands) {
    throw new SaysoError("usage", `--park-after does not apply to ${agent.title}, which sayso cannot resume`);
  }
  const settings = settingsOf(agent, options.projectDir);
  const config = new FileDraft(options.configFile);
  const formerDir = locateStateDir(installedOptions(agent, settings)?.stateDir ?? options.stateDir);
  const undone = formerDir === options.stateDir ? [] : (agent.unprotect?.(settings, formerDir, false) ?? []);
  putHooks(agent, settings, options);
  const others = agent.protect?.(settings, options) ?? [];
  const id = options.agent ?? agent.name;
  const [resume, ...formerResumes] = resumeCommands(agent, options);
  if (resume) putResume(config, id, resume, ...formerResumes);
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

function uninstall(agent: HookedAgent, options: InstallTarget): InstallResult {
  const settings = settingsOf(agent, options.projectDir);
  const installed = installedOptions(agent, settings);
  const userWide = options.projectDir === undefined;
  removeAllHooks(agent, settings);
  if (settings.text === settings.saved) return { changed: [], notes: [] };
  const others = agent.unprotect?.(settings, locateStateDir(installed?.stateDir ?? options.stateDir), userWide) ?? [];
  const id = installed?.agent ?? agent.name;
  const config = configAfterUninstall(options, id, resumeCommands(agent, options));
  const notes = [
    `${agent.title} now follows only its own permission settings: check that they ask where you want.`,
    ...(agent.afterUninstall ? [agent.afterUninstall] : []),
  ];
  return { changed: saveDrafts([settings, ...others, config]), notes };
}

/** A full path where there is one, since a daemon that runs as a service has little on its PATH. */
function resumeCommands(agent: HookedAgent, { self }: InstallTarget): string[][] {
  return agent.resumeCommands?.(findProgram(agent.program) ?? agent.program, self) ?? [];
}

function installedOptions(agent: HookedAgent, settings: FileDraft): HookOptions | undefined {
  try {
    return hooksOf(agent, settings)[0]?.options();
  } catch (error) {
    // A hook with a mistyped option is replaced or removed like any other, and so is a broken file of sayso's own.
    if (error instanceof SaysoError) return undefined;
    throw error;
  }
}
