import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { exitStatusOf } from "../../../src/base/bash.js";
import { formatDuration } from "../../../src/base/duration.js";
import { messageOf } from "../../../src/base/error.js";

const MAX_OUTPUT_CHARS = 100_000;
/** How long to read on after bash has exited: something it left in the background may hold the pipes for ever. */
const DRAIN_MS = 500;
const CANNOT_START = 127;

/** An allowed command, running under bash. */
export class RunningCommand {
  /** Its exit status, as a shell would give it. */
  readonly done: Promise<number>;
  readonly startedAt = new Date().toISOString();
  private kept = "";
  private dropped = 0;
  private group: number | undefined;

  /** `child` leads a process group, and has pipes for its output. */
  constructor(child: ChildProcess, cwd: string, limitMs: number) {
    this.group = child.pid;
    for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", (text) => this.add(text));
    const limit = setTimeout(() => {
      this.add(`\n[killed after ${formatDuration(limitMs)}]`);
      this.kill();
    }, limitMs);
    const drained = exitStatusOf(child).then((status) => sleep(DRAIN_MS, status));
    this.done = Promise.race([exitStatusOf(child, "close"), drained])
      .catch((error) => {
        this.add(`cannot start bash in ${cwd}: ${messageOf(error)}`);
        return CANNOT_START;
      })
      .finally(() => {
        clearTimeout(limit);
        this.group = undefined;
      });
  }

  get output(): string {
    return this.dropped > 0 ? `[the first ${this.dropped} characters are left out]\n${this.kept}` : this.kept;
  }

  kill(): void {
    try {
      if (this.group) process.kill(-this.group, "SIGKILL");
    } catch {
      // It has just ended.
    }
  }

  add(text: string): void {
    const all = this.kept + text;
    this.kept = all.slice(-MAX_OUTPUT_CHARS);
    this.dropped += all.length - this.kept.length;
  }
}
