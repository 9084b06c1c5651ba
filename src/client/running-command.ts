// Sees a model's command to its end, within limits: one that never ends or prints without end must not take the agent with it.
import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { exitStatusOf } from "../base/bash.js";

interface RunLimits {
  timeoutMs: number;
  /** How long the command has between SIGTERM and SIGKILL. With 0, it is killed at once. */
  graceMs: number;
  /** How much is kept of the output's start, and of its end. */
  startChars: number;
  endChars: number;
}

/** Something that a command left running may keep its pipes open for ever. */
export const DRAIN_MS = 1000;
/** A timer takes a longer delay for one of a millisecond. */
const TIMER_MAX_MS = 2 ** 31 - 1;

export class RunningCommand {
  /** Its exit status, as a shell would give it. It rejects if bash could not be started. */
  readonly done: Promise<number>;
  readonly startedAt = new Date().toISOString();
  timedOut = false;
  private readonly kept = { start: "", end: "" };
  private totalChars = 0;
  private readonly closed: Promise<unknown>;
  private stopping: Promise<void> | undefined;
  private hasExited = false;

  /** `bash` must lead a process group, and have pipes for its output. */
  constructor(
    private readonly bash: ChildProcess,
    private readonly limits: RunLimits,
  ) {
    this.closed = exitStatusOf(bash, "close").catch(() => undefined);
    this.done = this.follow();
  }

  /** Its output and errors as they came, without the middle of a long text. */
  get output(): string {
    const { start, end } = this.kept;
    const leftOut = this.totalChars - start.length - end.length;
    if (leftOut === 0) return start + end;
    // A cut can split a character in two, and models' APIs refuse such text.
    return [start, `[${leftOut} characters left out]`, end].filter(Boolean).join("\n").toWellFormed();
  }

  addOutput(text: string): void {
    const { kept, limits } = this;
    const room = limits.startChars - kept.start.length;
    kept.start += text.slice(0, room);
    kept.end = (kept.end + text.slice(room)).slice(-limits.endChars);
    this.totalChars += text.length;
  }

  /** Ends its whole process group. What a command that has exited left in the background stays. */
  stop(): void {
    if (!this.hasExited) this.stopping ??= this.endGroup();
  }

  private async follow(): Promise<number> {
    const pipes = [this.bash.stdout, this.bash.stderr] as Socket[];
    for (const pipe of pipes) pipe.setEncoding("utf8").on("data", (text: string) => this.addOutput(text));
    const onTimeout = (): void => {
      this.timedOut = this.stopping === undefined;
      this.stop();
    };
    const timer = setTimeout(onTimeout, Math.min(this.limits.timeoutMs, TIMER_MAX_MS));
    const exitCode = await exitStatusOf(this.bash).finally(() => {
      clearTimeout(timer);
      this.hasExited = true;
    });
    await Promise.all([this.stopping, this.closedWithin(DRAIN_MS)]);
    // A server that it left in the background can go on printing, but does not keep this process alive.
    for (const pipe of pipes) if (!pipe.destroyed) pipe.unref();
    return exitCode;
  }

  private async endGroup(): Promise<void> {
    if (this.limits.graceMs > 0) {
      this.signalGroup("SIGTERM");
      await this.closedWithin(this.limits.graceMs);
    }
    this.signalGroup("SIGKILL");
  }

  private closedWithin(ms: number): Promise<unknown> {
    return Promise.race([this.closed, sleep(ms, undefined, { ref: false })]);
  }

  private signalGroup(name: NodeJS.Signals): void {
    try {
      if (this.bash.pid) process.kill(-this.bash.pid, name);
    } catch {
      // Nothing is left of the group.
    }
  }
}
