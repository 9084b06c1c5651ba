// Whether a run may park. It may if the run that resumes it will have no more freedom.
import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../src/base/error.js";
import { expandHome } from "../../../src/base/state-dir.js";
import { loadResume } from "../../../src/config/parts.js";
import type { Locations } from "../../../src/config/state.js";
import { logTrouble } from "../../../src/sessions/waking/command.js";
import { type ParkedRun, saveParkedRun } from "../../../src/sessions/waking/parked-run.js";
import { findAgentProcess } from "./agent-process.js";
import { type RunOption, type RunStyle, readArguments } from "./run-style.js";

/** Secrets stay off the disk, and what describes one process would mislead the next. */
const UNCARRIED_VARIABLE =
  /KEY|TOKEN(?!S)|SECRET|PASSW|AUTH|CREDENTIAL|HEADERS|SESSION|THREAD|MESSAGING|CHILD|ENTRYPOINT|RELAUNCH|TMPDIR|_PID|_IDE_/;

interface AgentRun extends Locations {
  agent: string;
  session: string;
  sessionDir: string;
  pid: number;
}

export interface ParkingPlan {
  /** Absent if the hook has to wait instead. */
  park?: Pick<AgentRun, "sessionDir" | "pid">;
  /** Once a request is pending: saves what the resumed run needs, or logs why there will be none. */
  record(requestId: string): void;
}

export function planParking(style: RunStyle, run: AgentRun): ParkingPlan {
  const { stateDir, agent, session, sessionDir } = run;
  try {
    const entry = resumeCommandOf(run);
    const { pid, ...carried } = carry(style, run, entry);
    const park = { sessionDir, pid };
    if (entry.length === 0) return { park, record: () => undefined };
    accessSync(stateDir, constants.W_OK);
    const parked = { ...carried, entry, env: variablesOf(style) };
    return { park, record: () => saveParkedRun(stateDir, agent, session, parked) };
  } catch (error) {
    return { record: (id) => logTrouble(stateDir, `${agent} waits for request ${id}, unparked: ${messageOf(error)}`) };
  }
}

/** Empty if the agent has a webhook, or no `resume`. */
function resumeCommandOf(run: AgentRun): string[] {
  try {
    const resume = loadResume(run, run.agent)?.resume;
    return resume && "command" in resume ? resume.command : [];
  } catch {
    // The daemon may have a variable that the hook lacks. A run that needs nothing carried can park all the same.
    return [];
  }
}

/** The options that the resume command is to be given. Throws the reason if one would be lost. */
function carry(style: RunStyle, run: AgentRun, entry: string[]): Pick<ParkedRun, "at" | "options"> & { pid: number } {
  const agent = findAgentProcess(run.pid, style.program);
  if (!agent) throw new Error("the agent's process cannot be found");
  const { isExact } = agent;
  const isNamed = agent.name?.startsWith(style.program);
  const pid = isNamed ? agent.pid : run.pid;
  const args = readArguments({ words: style.wordsFor?.(entry, agent.words) ?? agent.words, isExact }, style.options);
  if (args.unknown) throw new Error(`a resumed run would not have its option ${args.unknown}`);
  if (isNamed && !style.isHeadless(args, pid)) throw new Error("it is not a headless run");

  const given = args.options.filter(({ kind }) => kind !== "harmless");
  const at = style.placeIn(entry);
  const own = readArguments({ words: entry, isExact: true }, style.options);
  // An option of the entry's own could undo one of the run's.
  const fits =
    at !== undefined && !own.unknown && own.options.every((one) => one.kind === "harmless" || isAmong(one, given));
  const options: ParkedRun["options"] = [];
  for (const option of given.filter((one) => !(fits && isAmong(one, own.options)))) {
    const restricts = option.kind === "restricting";
    const paths = pathsOf(option, run.sessionDir);
    const obstacle = obstacleTo(paths, fits, isExact);
    if (!obstacle) options.push({ words: option.words, restricts, paths });
    else if (restricts) throw new Error(`a resumed run would not have its option ${option.name}: ${obstacle}`);
  }
  return { pid, at: at ?? 0, options };
}

function isAmong(option: RunOption, others: readonly RunOption[]): boolean {
  return others.some(({ name, values }) => name === option.name && isDeepStrictEqual(values, option.values));
}

function obstacleTo(paths: readonly string[], fits: boolean, isExact: boolean): string | undefined {
  if (!fits) return "the resume entry is not the agent's own command, or has options that this run lacks";
  if (!isExact) return "this system does not tell a command line exactly, so the resume entry has to hold it";
  const passing = paths.find((path) => /^\/(dev|proc)\//.test(path) || !isLasting(path));
  return passing && `${passing} is not a file that can be read again`;
}

function isLasting(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return !!stats && (stats.isFile() || stats.isDirectory());
}

/** Claude Code takes JSON in place of a file, and Gemini CLI takes a list with commas. */
function pathsOf({ takesPaths, values }: RunOption, directory: string): string[] {
  const named = takesPaths ? values.filter((value) => !value.trimStart().startsWith("{")) : [];
  return named.flatMap((value) => value.split(",")).map((path) => resolve(directory, expandHome(path.trim())));
}

function variablesOf({ variables }: RunStyle): Record<string, string> {
  const carried = Object.entries(process.env).filter(
    ([name]) => variables.test(name) && !UNCARRIED_VARIABLE.test(name),
  );
  return Object.fromEntries(carried.map(([name, value = ""]) => [name, value]));
}
