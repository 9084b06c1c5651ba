import { existsSync } from "node:fs";
import { checkStateDir } from "../../base/state-dir.js";
import { ledgerFile, lockFile } from "../../config/state.js";
import { Ledger } from "../../ledger/ledger.js";
import type { SqliteBackend } from "../../ledger/sqlite/backend.js";
import { lockExclusively } from "../../ledger/sqlite/lock.js";
import { NeedsMigration, openSqlite } from "../../ledger/sqlite/open.js";

/** Opens the ledger directly, which works with or without a daemon. */
export async function withLedger<T>(stateDir: string, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = new Ledger(open(stateDir));
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

/** The daemon's lock is taken only to create or migrate the ledger, so that a daemon can start at any other moment. */
function open(stateDir: string): SqliteBackend {
  const file = ledgerFile(stateDir);
  try {
    return openSqlite(file, { holdsLock: false });
  } catch (error) {
    if (!(error instanceof NeedsMigration)) throw error;
  }
  const lock = lockExclusively(lockFile(stateDir));
  try {
    // Whoever has the lock may have done the work meanwhile.
    return openSqlite(file, { holdsLock: lock !== undefined });
  } finally {
    lock?.release();
  }
}

/** For reading: undefined where there is no ledger, since making one would mark the directory as used. */
export async function readLedger<T>(stateDir: string, work: (ledger: Ledger) => Promise<T>): Promise<T | undefined> {
  return checkStateDir(stateDir) && existsSync(ledgerFile(stateDir)) ? withLedger(stateDir, work) : undefined;
}
