// What the courier can do with any agent whose runs a hook records. Each program's ways.ts builds on this.
import { isAlive } from "../../../src/base/process.js";
import type { ProgramWays } from "../../../src/sessions/courier/parts.js";
import type { RunRecord } from "../../../src/sessions/courier/run-record.js";
import type { ParkedRun } from "../../../src/sessions/waking/parked-run.js";
import { findAgentProcess } from "../parking/agent-process.js";
import { carryOptions } from "../parking/carry.js";
import type { RunStyle } from "../parking/run-style.js";

export function plainWays(style: RunStyle, obstacle: string): ProgramWays {
  return {
    async find({ process: identity = "", kind }, seemsBusy) {
      if (!isAlive(identity)) return undefined;
      if (kind !== "headless") return { isWorking: seemsBusy, obstacle };
      return { isWorking: true, interrupt: async () => interruptRun(identity, style) };
    },
    limits(run, entry) {
      if (run.kind !== "headless")
        throw new Error("sayso cannot tell what limits it had, since it did not see it as a headless run");
      return limitsOf(style, run, entry);
    },
    asText: (text) => text,
    isStartedBy: (entry) => style.placeIn(entry) !== undefined,
  };
}

export function limitsOf(style: RunStyle, { options, cwd, env }: RunRecord, entry: string[]): ParkedRun {
  if (options.unknown) throw new Error(`a resumed run would not have its option ${options.unknown}`);
  return { ...carryOptions(style, options, entry, cwd, env), entry, env };
}

/** As Ctrl-C does, this ends a headless run and its command, and leaves a session that can be resumed. */
function interruptRun(identity: string, { program, endingSignal = "SIGINT" }: RunStyle): boolean {
  const pid = Number.parseInt(identity, 10);
  // Only on Linux does an identity tell a process from a later one with its pid.
  const found = isAlive(identity) ? findAgentProcess(pid, program) : undefined;
  return found?.pid === pid && !!found.name?.startsWith(program) && process.kill(pid, endingSignal);
}
