// Whether a run may park. It may if the run that resumes it will have no more freedom.
import { accessSync, constants } from "node:fs";
import { messageOf } from "../../../src/base/error.js";
import { loadResume } from "../../../src/config/parts.js";
import type { Resume } from "../../../src/config/schema.js";
import type { Locations } from "../../../src/config/state.js";
import { markEnded } from "../../../src/sessions/courier/run-record.js";
import { logTrouble } from "../../../src/sessions/waking/command.js";
import { prepareParkFile } from "../../../src/sessions/waking/park-file.js";
import { type ParkedRun, saveParkedRun } from "../../../src/sessions/waking/parked-run.js";
import { findAgentProcess } from "./agent-process.js";
import { carryOptions } from "./carry.js";
import type { RunSettings } from "./run-settings.js";
import { type RunStyle, readArguments, variablesOf } from "./run-style.js";

interface AgentRun extends Locations, RunSettings {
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
    const resume = resumeOf(run);
    const entry = resume && "command" in resume ? resume.command : [];
    // The kind says which `ask` applies.
    if (run.kind && resume && "webhook" in resume) throw new Error("a webhook would not pass on the run's kind");
    const { pid, ...carried } = carry(style, run, entry);
    const park = { sessionDir, pid };
    if (entry.length > 0) accessSync(stateDir, constants.W_OK);
    if (run.parkFile) prepareParkFile(run.parkFile);
    const parked = { ...carried, entry, env: variablesOf(style) };
    const record = (): void => {
      // The courier would take a run that has parked for one that was killed.
      markEnded(stateDir, run);
      if (entry.length > 0) saveParkedRun(stateDir, agent, session, parked);
    };
    return { park, record };
  } catch (error) {
    return { record: (id) => logTrouble(stateDir, `${agent} waits for request ${id}, unparked: ${messageOf(error)}`) };
  }
}

function resumeOf(run: AgentRun): Resume | undefined {
  try {
    return loadResume(run, run.agent)?.resume;
  } catch {
    // The daemon may have a variable that the hook lacks. A run that needs nothing carried can park all the same.
    return undefined;
  }
}

/** Throws the reason if the run cannot be resumed with its limits. */
function carry(style: RunStyle, run: AgentRun, entry: string[]): Pick<ParkedRun, "at" | "options"> & { pid: number } {
  const agent = findAgentProcess(run.pid, style.program);
  if (!agent) throw new Error("the agent's process cannot be found");
  const isNamed = agent.name?.startsWith(style.program);
  const pid = isNamed ? agent.pid : run.pid;
  const args = readArguments(agent, style.options);
  if (isNamed && !args.unknown && !style.isHeadless(args, pid)) throw new Error("it is not a headless run");
  return { pid, ...carryOptions(style, agent, entry, run.sessionDir, variablesOf(style)) };
}
