import { codeOf } from "../../../src/base/error.js";

const POLL_MS = 250;

export function onSignals(interrupt: (cause: string) => void): void {
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => interrupt("the wait was interrupted"));
}

/** An agent that dies, or signals only the shell around its hook, sends the hook no signal. */
export function watchAgent(pid: number, interrupt: (cause: string) => void, answeredLocally?: () => boolean): void {
  const parent = process.ppid;
  setInterval(() => {
    if (process.ppid !== parent || !isAlive(pid)) interrupt("the agent has gone");
    else if (answeredLocally?.()) interrupt("it was answered at the keyboard");
  }, POLL_MS).unref();
}

/** Leaves a shell in a process group of its own, which runs sayso with `args` only if this process is killed. */
export function runIfKilled(args: readonly string[]): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const command = [process.execPath, process.argv[1] ?? "", ...args];
  const watcher = spawn("/bin/sh", ["-c", 'read -r line; exec "$@"', "sh", ...command], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => undefined); // Without it, the request of a killed hook expires instead.
  process.on("exit", () => watcher.kill());
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}
