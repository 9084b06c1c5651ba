// Wakes a session by starting its agent's resume command.
import { spawn } from "node:child_process";
import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Config } from "../../config/schema.js";
import { secretsIn } from "../../config/secrets.js";
import { afterUpgrade } from "../../config/versioned-path.js";
import type { News } from "../../protocol/continuation.js";
import { noteFinished, noteResumed } from "./park-file.js";
import { carriedOptions, loadParkedRun, type ParkedRun } from "./parked-run.js";
import { runVariable, withoutRunVariables } from "./run-variables.js";

const LOG_MAX_BYTES = 1024 * 1024;

export interface CommandSetting {
  env: NodeJS.ProcessEnv;
  /** A file rather than a pipe, since the agent must outlive a restart of the daemon. */
  logFile: string;
  stateDir: string;
}

const logFileIn = (stateDir: string): string => join(stateDir, "resume.log");

/** A resumed agent gets these variables, less the config's secrets. Those of one run are given only if they are its own. */
export function commandSetting(
  config: Config,
  stateDir: string,
  variables = withoutRunVariables(process.env),
): CommandSetting {
  const secrets = secretsIn(config);
  const inherited = Object.entries(variables).filter(([, value = ""]) => !secrets.includes(value.trim()));
  const env = { ...Object.fromEntries(inherited), SAYSO_STATE_DIR: stateDir };
  return { env, logFile: logFileIn(stateDir), stateDir };
}

/** For a hook or a background process, which has no other output. */
export function logTrouble(stateDir: string, text: string): void {
  try {
    appendFileSync(logFileIn(stateDir), `sayso: ${text}\n`, { mode: 0o600 });
  } catch {
    // The chat is still told, by this process's report or by its silence.
  }
}

/** The agent refused to open the session, which another of its processes holds. No model was called. */
export class SessionHeld extends Error {
  constructor() {
    super("its session is open in another of the agent's processes");
  }
}

/** A session's name is the only text of the requester's that can begin an argument. */
export function isSafeArgument(session: string): boolean {
  return !/^\s*-|\p{Cc}/u.test(session);
}

/** Starts a resume command, without a shell, under `limits` or those of the run that parked. `ended` resolves on status 0. */
export function startCommand(
  template: readonly string[],
  news: News,
  cwd: string,
  setting: CommandSetting,
  limits?: ParkedRun,
): { pid?: number; ended: Promise<void> } {
  if (!existsSync(cwd)) throw new Error("the session's directory no longer exists");
  const fill = (word: string): string =>
    word.replace(
      /\{(message|session|id|status|agent)\}/g,
      (_, name: "message" | "session" | "id" | "status" | "agent") => news[name] ?? "",
    );
  const parked = limits ?? loadParkedRun(setting.stateDir, news.agent, news.session ?? "");
  // The config and the service name the agent, and the Node that it needs, where they were at the time.
  const words = template.map(afterUpgrade).map(fill);
  // Node would answer with a stack trace.
  if (words[1]?.endsWith("/sayso.cjs") && !existsSync(words[1])) {
    throw new Error("sayso has been moved or removed: reinstall it, and then run sayso install or sayso uninstall");
  }
  const [program = "", ...args] = parked ? words.toSpliced(parked.at, 0, ...carriedOptions(parked, template)) : words;
  const PATH = setting.env.PATH?.split(delimiter).map(afterUpgrade).join(delimiter);
  const { logFile } = setting;
  const full = (statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > LOG_MAX_BYTES;
  const output = openSync(logFile, full ? "w" : "a", 0o600);
  try {
    const env = { ...setting.env, ...parked?.env, PATH, PWD: cwd };
    const loggedBefore = fstatSync(output).size;
    const [parkFile, session] = [runVariable("SAYSO_PARK_FILE", env), news.session ?? ""];
    noteResumed(parkFile, news.id, session);
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", output, output] });
    const ended = new Promise<void>((resolve, reject) => {
      child.on("error", (error) => reject(new Error(`${program} could not be started: ${error.message}`)));
      child.on("exit", (status, signal) => {
        if (status === 0) resolve();
        else if (wasHeld(news, logFile, loggedBefore)) reject(new SessionHeld());
        else reject(new Error(`${program} ended with ${signal ?? `status ${status}`}; its output is in ${logFile}`));
      });
    });
    child.unref();
    return { pid: child.pid, ended: ended.then(() => noteFinished(parkFile, session)) };
  } finally {
    closeSync(output);
  }
}

/**
 * Codex's background server holds a session while a terminal shows it, and for a minute afterwards. Only the words of
 * the refusal tell that from any other failure.
 */
function wasHeld({ session }: News, logFile: string, loggedBefore: number): boolean {
  try {
    // A refusal is short, so a log that has grown by this much is that of a run.
    if (statSync(logFile).size > loggedBefore + LOG_MAX_BYTES) return false;
    return readFileSync(logFile).includes(`thread ${session} already has an active writer`, loggedBefore);
  } catch {
    return false;
  }
}
