import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, statSync } from "node:fs";
import { delimiter } from "node:path";
import type { News } from "../client/continuation.js";
import { afterUpgrade } from "../config/versioned-path.js";

const LOG_MAX_BYTES = 1024 * 1024;

export interface CommandSetting {
  env: NodeJS.ProcessEnv;
  /** A file rather than a pipe, since the agent must outlive a restart of the daemon. */
  logFile: string;
}

/** A session's name is the only text of the requester's that can begin an argument. */
export function isSafeArgument(session: string): boolean {
  return !/^\s*-|\p{Cc}/u.test(session);
}

/** Starts a resume command, without a shell. `ended` resolves on exit status 0. */
export function startCommand(
  template: readonly string[],
  news: News,
  cwd: string,
  setting: CommandSetting,
): { pid?: number; ended: Promise<void> } {
  if (!existsSync(cwd)) throw new Error("the session's directory no longer exists");
  const fill = (word: string): string =>
    word.replace(
      /\{(message|session|id|status|agent)\}/g,
      (_, name: "message" | "session" | "id" | "status" | "agent") => news[name] ?? "",
    );
  // The config and the service name the agent, and the Node that it needs, where they were at the time.
  const [program = "", ...args] = template.map(afterUpgrade);
  const PATH = setting.env.PATH?.split(delimiter).map(afterUpgrade).join(delimiter);
  const full = (statSync(setting.logFile, { throwIfNoEntry: false })?.size ?? 0) > LOG_MAX_BYTES;
  const output = openSync(setting.logFile, full ? "w" : "a", 0o600);
  try {
    const env = { ...setting.env, PATH, PWD: cwd };
    const child = spawn(program, args.map(fill), { cwd, env, detached: true, stdio: ["ignore", output, output] });
    const ended = new Promise<void>((resolve, reject) => {
      child.on("error", (error) => reject(new Error(`${program} could not be started: ${error.message}`)));
      child.on("exit", (status, signal) => {
        if (status === 0) resolve();
        else
          reject(
            new Error(`${program} ended with ${signal ?? `status ${status}`}; its output is in ${setting.logFile}`),
          );
      });
    });
    child.unref();
    return { pid: child.pid, ended };
  } finally {
    closeSync(output);
  }
}
