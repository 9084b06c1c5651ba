import { chmodSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SaysoError } from "../base/error.js";
import { assertPrivate, checkStateDir } from "../base/state-dir.js";

export interface Locations {
  stateDir: string;
  configFile: string;
}

export const defaultConfigFile = (stateDir: string): string => join(stateDir, "config.json");
export const envFile = (stateDir: string): string => join(stateDir, ".env");
export const policyFile = (stateDir: string): string => join(stateDir, "exec-approvals.json");
export const ledgerFile = (stateDir: string): string => join(stateDir, "ledger.sqlite");
export const lockFile = (stateDir: string): string => join(stateDir, "daemon.lock");

/** Makes the directory if need be, refuses one that others can write, and closes it and its files to readers. */
export function ensureStateDir(stateDir: string): void {
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new SaysoError("state_unusable", `cannot make the state directory ${stateDir}: ${messageOf(error)}`);
  }
  checkStateDir(stateDir);
  chmodSync(stateDir, 0o700);
  for (const file of [defaultConfigFile(stateDir), policyFile(stateDir), envFile(stateDir)]) {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    // Root may provide a file that the user cannot change.
    if (stats.uid !== process.getuid?.() && stats.uid !== 0) assertPrivate(file, stats);
    if (stats.uid === process.getuid?.() && stats.mode & 0o077) chmodSync(file, stats.mode & 0o600);
  }
}
