// Two ways to copy the ledger's file. Neither migrates it, since a daemon of an older release may still need it.
import { chmodSync, copyFileSync, existsSync, realpathSync, writeFileSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { messageOf, SaysoError } from "../../base/error.js";
import type { SqliteBackend } from "./backend.js";
import { damageError, isDamage } from "./file-checks.js";
import { openSqlite } from "./open.js";

/** Writes the ledger as it is at one moment, without its deleted text, and without holding up a daemon. */
export function snapshotLedger(file: string, copy: string): void {
  writeFileSync(copy, "", { mode: 0o600 });
  try {
    closing(new DatabaseSync(file, { readOnly: true, timeout: 5000 }), (source) =>
      source.prepare("vacuum into ?").run(copy),
    );
    const [found] = closing(new DatabaseSync(copy), (made) => made.prepare("pragma quick_check(1)").all());
    if (found?.quick_check !== "ok") throw damageError(file, String(found?.quick_check));
  } catch (error) {
    throw isDamage(error) && !(error instanceof SaysoError) ? damageError(file, messageOf(error)) : error;
  }
}

function closing<T>(database: DatabaseSyncInstance, work: (database: DatabaseSyncInstance) => T): T {
  try {
    return work(database);
  } finally {
    database.close();
  }
}

/** The ledger's file and its write-ahead log, which after a crash holds the latest decisions. */
export function ledgerParts(file: string): [main: string, log: string] {
  return [file, `${existsSync(file) ? realpathSync(file) : file}-wal`];
}

/**
 * Opens an up-to-date copy of a ledger that nobody is writing to, or an empty one if there is none. The bytes are copied,
 * because even a read-only connection writes beside the file.
 */
export function openLedgerCopy(file: string, copy: string): SqliteBackend {
  const [main, log] = ledgerParts(file);
  const parts = existsSync(main) ? Object.entries({ [copy]: main, [`${copy}-wal`]: log }) : [];
  for (const [to, from] of parts) {
    if (!existsSync(from)) continue;
    copyFileSync(from, to);
    chmodSync(to, 0o600);
  }
  try {
    const backend = openSqlite(copy, { holdsLock: true });
    backend.checks.assertWhole();
    return backend;
  } catch (error) {
    if (!(error instanceof SaysoError)) throw error;
    throw new SaysoError(error.code, error.problem.replaceAll(copy, file), error.remedy);
  }
}
