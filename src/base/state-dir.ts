import { lstatSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { SaysoError } from "./error.js";

export type SocketName = "agent.sock" | "operator.sock" | "courier.sock" | "remote.sock";

export function homeDir(): string {
  try {
    // node:os is loaded only when needed, since hooks pay for every module.
    return process.env.HOME || process.getBuiltinModule("node:os").homedir();
  } catch {
    // A container's user may be in no passwd file. Docker gives such a user this home.
    return "/";
  }
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homeDir);
}

export function defaultStateDir(): string {
  return join(homeDir(), ".sayso");
}

/** The given directory, else SAYSO_STATE_DIR, else ~/.sayso. */
export function locateStateDir(given?: string): string {
  const named = given || process.env.SAYSO_STATE_DIR;
  return named ? resolve(expandHome(named)) : defaultStateDir();
}

/** Nothing secret crosses the sockets, so who can write here is the only proof of who answers. */
export function assertPrivate(path: string, stats: Stats): void {
  if (stats.uid !== process.getuid?.()) {
    throw new SaysoError("state_unsafe", `${path} belongs to another user (uid ${stats.uid})`, "use one of your own");
  }
  if (stats.mode & 0o022) {
    const remedy = `check what it holds, then run: chmod go-rwx ${path}`;
    throw new SaysoError("state_unsafe", `${path} can be written by other users`, remedy);
  }
}

/** Whether the directory exists. Throws if it does and is not private. */
export function checkStateDir(stateDir: string): boolean {
  const stats = statSync(stateDir, { throwIfNoEntry: false });
  if (!stats) return false;
  if (!stats.isDirectory()) throw new SaysoError("state_unsafe", `${stateDir} is not a directory`);
  assertPrivate(stateDir, stats);
  return true;
}

export function socketPath(stateDir: string, name: SocketName): string {
  const path = join(stateDir, name);
  // The system cuts a longer one short, and would then use some other file.
  const maxBytes = process.platform === "linux" ? 107 : 103;
  if (Buffer.byteLength(path) > maxBytes) {
    const remedy = "name a shorter state directory, or a short symlink to this one";
    throw new SaysoError("state_unsafe", `${path} is over the ${maxBytes} bytes that a socket's path may have`, remedy);
  }
  return path;
}

/** The socket's path, or undefined if no daemon has made it. Throws if it cannot be trusted. */
export function trustedSocket(stateDir: string, name: SocketName): string | undefined {
  if (!checkStateDir(stateDir)) return undefined;
  const path = socketPath(stateDir, name);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isSocket()) throw new SaysoError("state_unsafe", `${path} is not a socket`, "remove it");
  assertPrivate(path, stats);
  return path;
}
