import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";

/** Runs the text as it was judged: without the start-up files, functions and options that the environment could add. */
export function startBash(
  command: string,
  cwd: string,
  stdio: StdioOptions,
  { detached, wrapper = [] }: { detached?: boolean; wrapper?: string[] } = {},
): ChildProcess {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(BASH_ENV|BASHOPTS|SHELLOPTS|CDPATH|BASH_FUNC_.*)$/.test(name),
  );
  const env = { ...Object.fromEntries(kept), PWD: cwd };
  const bash = existsSync("/bin/bash") ? "/bin/bash" : "bash";
  const [program = bash, ...args] = [...wrapper, bash, "--norc", "-c", "--", command];
  return spawn(program, args, { detached, cwd, env, stdio });
}

export const signalStatus = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** The status that a shell would report. */
export function exitStatusOf(child: ChildProcess, event: "exit" | "close" = "exit"): Promise<number> {
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on(event, (status: number | null, signal: NodeJS.Signals | null) =>
      resolve(signal ? signalStatus(signal) : (status ?? 1)),
    );
  });
}
