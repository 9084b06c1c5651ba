// Starting Node and loading the CLI costs far more than most commands do. So where the process is not what is tested,
// a command runs in one that an earlier command has finished with. SAYSO_TEST_REUSE=0 turns this off.
import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { type Finished, Watched } from "./process.js";

const PROGRAM = fileURLToPath(new URL("reused-cli.js", import.meta.url));
/** The optimising compiler costs more than it saves in so short a life. */
const NODE_FLAGS = ["--expose-gc", "--max-opt=1"];
/** Others, such as hooks and `run`, deal in their process: its input, its parent and its signals. */
const COMMANDS = "serve pending approve check rules audit machines people install uninstall init doctor".split(" ");
/** These are read when they are needed. Any other variable may be read only once in a process. */
const PER_COMMAND = /^(HOME|PATH|EDITOR|VISUAL|SAYSO_\w+|\w+_TOKEN|CLOCK_SLOWED_FILE)$/;
/** A daemon that takes longer to stop is killed. */
const STOP_WAIT_MS = 5000;

type Env = Record<string, string | undefined>;

/** The processes that wait for a command, by the NODE_OPTIONS that they were started with. */
const idle = new Map<string | undefined, ChildProcess[]>();

export function canReuseProcess([command]: string[], { NODE_OPTIONS: _, ...env }: Env) {
  const isPlain = Object.keys(env).every((name) => PER_COMMAND.test(name));
  return process.env.SAYSO_TEST_REUSE === "1" && COMMANDS.includes(command) && isPlain;
}

function takeProcess(sayso: string, NODE_OPTIONS: string | undefined) {
  const waiting = idle.get(NODE_OPTIONS)?.pop();
  if (waiting) return waiting.connected ? waiting : takeProcess(sayso, NODE_OPTIONS);
  const env = { NODE_OPTIONS };
  const child = spawn(process.execPath, [...NODE_FLAGS, PROGRAM, sayso], {
    env,
    stdio: ["pipe", "pipe", "pipe", "ipc"],
  });
  child.stdin.end();
  return child;
}

/** One command of the built CLI. It has the process to itself while it runs, and signals reach it as they would. */
export class RunningInReusedProcess extends Watched {
  readonly child: ChildProcess;
  readonly done: Promise<Finished>;
  private wasKilled = false;

  constructor(
    sayso: string,
    private readonly args: string[],
    { env, cwd }: { env: Env; cwd: string },
  ) {
    super();
    const child = takeProcess(sayso, env.NODE_OPTIONS);
    // The process prints this and the exit status at the end of both outputs.
    const endMark = randomUUID();
    const end = new RegExp(`${endMark}(\\d+)\n$`);
    this.child = child;
    this.collectOutput(child);
    this.done = new Promise((resolve, reject) => {
      const onClose = (status, signal) => resolve(this.finish(status, signal));
      const onOutput = () => {
        const [onStdout, onStderr] = [this.stdout, this.stderr].map((text) => end.exec(text.slice(-50)));
        if (!onStdout || !onStderr) return;
        for (const name of ["stdout", "stderr"] as const) {
          this[name] = this[name].replace(end, "");
          child[name].removeAllListeners("data");
        }
        child.off("error", reject).off("close", onClose);
        if (!this.wasKilled) idle.set(env.NODE_OPTIONS, [...(idle.get(env.NODE_OPTIONS) ?? []), child]);
        resolve(this.finish(Number(onStdout[1]), null));
      };
      child.on("error", reject).on("close", onClose);
      for (const output of [child.stdout, child.stderr]) output.on("data", onOutput);
    });
    child.send({ args, env, cwd, endMark });
  }

  kill(signal: NodeJS.Signals = "SIGKILL") {
    // Once the command is over, the process may be another test's.
    if (this.exited) return this.done;
    // Only a daemon is sure to be running still when the signal arrives.
    this.wasKilled ||= signal === "SIGKILL" || this.args[0] !== "serve";
    this.child.kill(signal);
    return this.done;
  }

  /** A daemon is asked to stop, so that its process can serve again. */
  override end() {
    if (this.exited || this.args[0] !== "serve") return this.kill();
    const overdue = setTimeout(() => this.kill(), STOP_WAIT_MS);
    // If it has just died, `done` says so.
    this.child.send("stop", () => {});
    return this.done.finally(() => clearTimeout(overdue));
  }
}
