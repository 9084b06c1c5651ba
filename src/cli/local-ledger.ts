import { existsSync } from "node:fs";
import { checkStateDir } from "../client/state-dir.js";
import { ledgerFile } from "../config/state.js";
import { Ledger } from "../ledger/ledger.js";
import { openSqlite } from "../ledger/sqlite.js";

/** Opens the ledger directly, which works with or without a daemon. */
export async function withLedger<T>(stateDir: string, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = new Ledger(openSqlite(ledgerFile(stateDir)));
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

/** For reading: undefined where there is no ledger, since making one would mark the directory as used. */
export async function readLedger<T>(stateDir: string, work: (ledger: Ledger) => Promise<T>): Promise<T | undefined> {
  return checkStateDir(stateDir) && existsSync(ledgerFile(stateDir)) ? withLedger(stateDir, work) : undefined;
}
