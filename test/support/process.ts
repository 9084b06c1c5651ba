import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { waitFor } from "./wait.js";

/** On a busy machine, loading a chat platform's SDK alone can take a minute. */
const OUTPUT_WAIT_MS = 180_000;

export interface Finished {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

/** Something that runs, with its output as it arrives. */
export abstract class Watched {
  stdout = "";
  stderr = "";
  exited = false;
  abstract readonly child: ChildProcess;
  abstract readonly done: Promise<Finished>;

  abstract kill(signal?: NodeJS.Signals): Promise<Finished>;

  /** Ends it when a test is over, and does not care how. */
  end() {
    return this.kill();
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

  protected collectOutput(child: ChildProcess) {
    for (const name of ["stdout", "stderr"] as const) {
      child[name]?.setEncoding("utf8").on("data", (text) => {
        this[name] += text;
      });
    }
  }

  protected finish(status: number | null, signal: string | null): Finished {
    this.exited = true;
    return { status, signal, stdout: this.stdout, stderr: this.stderr };
  }
}

/** A program in a process of its own. */
export class Running extends Watched {
  readonly child: ChildProcess;
  readonly done: Promise<Finished>;

  constructor(program: string, args: string[], options: SpawnOptions & { input?: string }) {
    super();
    this.child = spawn(program, args, { ...options, stdio: "pipe" });
    this.child.stdin?.on("error", () => {}).end(options.input);
    this.collectOutput(this.child);
    this.done = new Promise((resolve, reject) => {
      this.child.on("error", reject).on("close", (status, signal) => resolve(this.finish(status, signal)));
    });
  }

  kill(signal: NodeJS.Signals = "SIGKILL") {
    this.child.kill(signal);
    return this.done;
  }
}
