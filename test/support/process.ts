import { type SpawnOptions, spawn } from "node:child_process";
import { waitFor } from "./wait.js";

/** On a busy machine, loading a chat platform's SDK alone can take a minute. */
const OUTPUT_WAIT_MS = 180_000;

export interface Finished {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

/** A real process, with its output as it arrives. */
export class Running {
  stdout = "";
  stderr = "";
  exited = false;
  readonly child;
  readonly done: Promise<Finished>;

  constructor(program: string, args: string[], options: SpawnOptions & { input?: string }) {
    this.child = spawn(program, args, { ...options, stdio: "pipe" });
    this.child.stdin?.on("error", () => {}).end(options.input);
    for (const name of ["stdout", "stderr"] as const) {
      this.child[name]?.setEncoding("utf8").on("data", (text) => {
        this[name] += text;
      });
    }
    this.done = new Promise((resolve, reject) => {
      this.child.on("error", reject).on("close", (status, signal) => {
        this.exited = true;
        resolve({ status, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get output() {
    return this.stdout + this.stderr;
  }

  waitForOutput(pattern: RegExp) {
    return waitFor(() => {
      const match = pattern.exec(this.output);
      if (!match && this.exited) throw new Error(`it ended without printing ${pattern}:\n${this.output}`);
      return match;
    }, OUTPUT_WAIT_MS);
  }

  kill(signal: NodeJS.Signals = "SIGKILL") {
    this.child.kill(signal);
    return this.done;
  }
}
