import { join } from "node:path";
import { DAY, formatDuration } from "../../../src/base/duration.js";
import { messageOf } from "../../../src/base/error.js";
import { DEADLINE_MARGIN_MS } from "../hook/dialect.js";
import { doubleHookTroubles } from "./double-hooks.js";
import type { FileDraft } from "./draft.js";
import { tryHook } from "./hook-trial.js";
import {
  coversActions,
  coversShell,
  eventsOf,
  type Fault,
  type HookEntry,
  type HookedAgent,
  hooksOf,
  settingsOf,
} from "./hooked-agent.js";
import { type AgentWrapping, type Finding, type InstallTarget, notConnected, type Trouble } from "./installer.js";
import { installFlagsOf, lineFaults } from "./line-findings.js";

const MAX_TIMER_MS = 2 ** 31 - 1;

export async function inspectHooks(agent: HookedAgent, target: InstallTarget): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const projectDir of scopes(agent, target.projectDir)) {
    const remedy = `sayso install ${agent.name}${projectDir ? " --project" : ""}`;
    try {
      const settings = settingsOf(agent, projectDir);
      const entries = hooksOf(agent, settings);
      const [first] = entries;
      const subject = `${agent.title}'s hook in ${settings.file}`;
      if (!first) {
        if (isDamaged(agent, settings)) findings.push({ level: "problem", message: `${subject} is damaged`, remedy });
        continue;
      }
      const faults = entries.flatMap((entry) => faultsOf(agent, entry, target.stateDir));
      if (entries.length > 1) faults.push(["problem", "is there more than once"]);
      faults.push(...gapsOf(agent, first, settings), ...(agent.gaps?.(settings, target) ?? []));
      const isSound = !faults.some(([level]) => level === "problem");
      const trial = isSound ? await tryHook(agent, settings, first, { ...target, projectDir }) : undefined;
      if (trial && "fault" in trial) faults.push(trial.fault);
      const reinstall = [remedy, ...installFlagsOf(first, agent.hasLiveDialog)].join(" ");
      const troubles = [
        ...faults.map(([level, fault, remedy = reinstall]) => ({ level, message: `${subject} ${fault}`, remedy })),
        ...(await agent.obstacles(settings, projectDir, target)),
      ];
      findings.push(...troubles);
      if (troubles.length === 0 && trial && "proved" in trial) {
        findings.push({ level: "ok", message: `${subject} ${trial.proved}` });
      }
    } catch (error) {
      const mending = agent.ownFile ? remedy : `correct the file, then run: ${remedy}`;
      findings.push({ level: "problem", message: messageOf(error), remedy: mending });
    }
  }
  return findings.length > 0 ? [...findings, ...doubleHooks(agent, target.projectDir)] : [notConnected(agent)];
}

/** For settings that hold no hook. */
const isDamaged = ({ ownFile }: HookedAgent, { saved }: FileDraft): boolean => !!ownFile && saved !== undefined;

/** Settings that cannot be read count too, so that `inspectHooks` gets to report them. */
export function hasHook(agent: HookedAgent, target: InstallTarget): boolean {
  try {
    const everySettings = scopes(agent, target.projectDir).map((scope) => settingsOf(agent, scope));
    return everySettings.some((settings) => hooksOf(agent, settings).length > 0 || isDamaged(agent, settings));
  } catch {
    return true;
  }
}

/** Undefined if it has no hook. A project's hook comes before the user's. */
export function checkWrapping(agent: HookedAgent, target: InstallTarget): AgentWrapping | undefined {
  for (const projectDir of scopes(agent, target.projectDir).toReversed()) {
    const settings = settingsOf(agent, projectDir);
    const [entry] = hooksOf(agent, settings);
    if (entry) return { agents: [entry.options().agent ?? agent.name], ...agent.wrapping(settings, target) };
  }
  return undefined;
}

export function doubleHooks(agent: HookedAgent, projectDir: string | undefined): Trouble[] {
  const hooked = (scope: string | undefined): boolean => {
    try {
      return hooksOf(agent, settingsOf(agent, scope)).length > 0;
    } catch {
      return false; // An agent loads no hook from a file that cannot be read.
    }
  };
  return scopes(agent, projectDir).filter(hooked).length < 2 ? [] : doubleHookTroubles(agent);
}

/** The user's settings, and the project's unless they are the same file, as in the home directory. */
function scopes(agent: HookedAgent, projectDir: string | undefined): (string | undefined)[] {
  return projectDir && join(projectDir, agent.folder) !== agent.userDir() ? [undefined, projectDir] : [undefined];
}

/** What this hook leaves out of all that `sayso install` wires. */
function gapsOf(agent: HookedAgent, entry: HookEntry, settings: FileDraft): Fault[] {
  const { shellOnly } = entry.options();
  const faults: Fault[] = [];
  if (!shellOnly && !coversActions(agent, entry)) {
    faults.push(["warning", `matches ${entry.matcher}, which may leave tools out`]);
  }
  const events = shellOnly ? [agent.secondEvent?.name ?? []].flat() : eventsOf(agent);
  const absent = events.filter((event) => hooksOf(agent, settings, event).length === 0);
  if (absent.length > 0) faults.push(["warning", `has no entry for ${absent.join(", ")}`]);
  return faults;
}

function faultsOf(agent: HookedAgent, entry: HookEntry, stateDir: string): Fault[] {
  const faults = lineFaults(entry, stateDir);
  if (!coversShell(agent, entry)) faults.push(["warning", `matches ${entry.matcher}, not ${agent.shellTools[0]}`]);
  const options = entry.options();
  const { defaultTimeoutMs } = agent.dialect;
  const timeoutMs = entry.timeout === undefined ? defaultTimeoutMs : entry.timeout * agent.timeoutUnitMs;
  const deadlineMs = options.deadlineMs ?? defaultTimeoutMs - DEADLINE_MARGIN_MS;
  if (timeoutMs < deadlineMs + DEADLINE_MARGIN_MS || timeoutMs > MAX_TIMER_MS) {
    faults.push(["problem", "times out before its own deadline, and the command may then run unapproved"]);
  } else if (deadlineMs < DAY && options.parkAfterMs === undefined) {
    faults.push(["warning", `stops waiting for a decision after ${formatDuration(deadlineMs)}`]);
  }
  return faults;
}
