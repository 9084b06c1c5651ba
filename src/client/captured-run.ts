// Sees a model's command to its end, within limits: one that never ends or prints without end must not take the agent with it.
import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { exitStatusOf } from "../base/bash.js";

export interface CapturedRun {
  /** Its output and errors, as they came. */
  output: string;
  exitCode: number;
  timedOut: boolean;
}

/** This much is kept of the output's start, and as much of its end. */
const KEPT_CHARS = 15_000;
const KILL_AFTER_MS = 2000;
/** Something that a command left running may keep its pipes open for ever. */
const DRAIN_MS = 1000;
/** A timer takes a longer delay for one of a millisecond. */
const TIMER_MAX_MS = 2 ** 31 - 1;

/** `bash` must lead a process group and have pipes. The whole group is ended when the time is up or the signal aborts. */
export async function captureRun(bash: ChildProcess, timeoutMs: number, signal: AbortSignal): Promise<CapturedRun> {
  const pipes = [bash.stdout, bash.stderr] as Socket[];
  const output = keepEnds(pipes);
  const closed = exitStatusOf(bash, "close").catch(() => undefined);
  let ending: Promise<void> | undefined;
  const end = (): void => {
    ending ??= endGroup(bash, closed);
  };
  const timer = setTimeout(end, Math.min(timeoutMs, TIMER_MAX_MS));
  signal.addEventListener("abort", end);
  const exitCode = await exitStatusOf(bash).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
  });
  await (ending ?? Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]));
  // A server that it left in the background can go on printing, but does not keep this process alive.
  for (const pipe of pipes) if (!pipe.destroyed) pipe.unref();
  return { output: output(), exitCode, timedOut: ending !== undefined && !signal.aborted };
}

async function endGroup({ pid }: ChildProcess, closed: Promise<unknown>): Promise<void> {
  const send = (name: NodeJS.Signals): void => {
    try {
      if (pid) process.kill(-pid, name);
    } catch {
      // Nothing is left of the group.
    }
  };
  send("SIGTERM");
  await Promise.race([closed, sleep(KILL_AFTER_MS, undefined, { ref: false })]);
  send("SIGKILL");
}

/** Reads the pipes, and gives a function that says what they have held, without the middle of a long text. */
function keepEnds(pipes: readonly Socket[]): () => string {
  let start = "";
  let end = "";
  let totalChars = 0;
  const add = (text: string): void => {
    const room = KEPT_CHARS - start.length;
    start += text.slice(0, room);
    end = (end + text.slice(room)).slice(-KEPT_CHARS);
    totalChars += text.length;
  };
  for (const pipe of pipes) pipe.setEncoding("utf8").on("data", add);
  return () => {
    const leftOut = totalChars - start.length - end.length;
    // A cut can split a character in two, and models' APIs refuse such text.
    return leftOut > 0 ? `${start}\n[${leftOut} characters left out]\n${end}`.toWellFormed() : start + end;
  };
}
