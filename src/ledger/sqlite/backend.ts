import { setTimeout as sleep } from "node:timers/promises";
import { type Dialect, Kysely, sql } from "kysely";
import { messageOf, SaysoError } from "../../base/error.js";
import type { Backend, Fragments } from "../backend.js";
import type { Database, Tables } from "../tables.js";
import type { FileChecks } from "./file-checks.js";
import { MIGRATIONS } from "./migrations.js";

const BUSY_ATTEMPTS = 150;
const BUSY_PAUSE_MS = 40;
const TRIAL_BUSY_ATTEMPTS = 10;

const SQLITE_BUSY = 5;
const SQLITE_LOCKED = 6;

const FRAGMENTS: Fragments = {
  jsonField: (column, ...path) => sql`(${sql.ref(column)} ->> ${sql.lit(`$.${path.join(".")}`)})`,
  unindexed: (column) => sql`+${sql.ref(column)}`,
  isBeyondAscii: (column) => sql`length(${sql.ref(column)}) != octet_length(${sql.ref(column)})`,
  // The driver stops at a NUL, which sayso itself never stores.
  holdsUnreadText: (columns) => sql`instr(concat(${sql.join(columns.map(sql.ref))}), char(0)) > 0`,
  like: (text, pattern) => sql`${text} like ${pattern} escape '!'`,
  dateTime: (ms) => sql`datetime(cast((${ms}) / 1000 as integer), 'unixepoch')`,
};

/** Whether another connection holds the lock that a statement wanted. */
export function isBusy(error: unknown): boolean {
  const code = error instanceof Error && "sqliteCode" in error ? error.sqliteCode : undefined;
  return code === SQLITE_BUSY || code === SQLITE_LOCKED;
}

/** The ledger's file, once `openSqlite` has opened it. */
export class SqliteBackend implements Backend {
  readonly db: Database;
  readonly fragments = FRAGMENTS;
  /** False until a trial write has worked, and again after any write has failed. */
  private isKnownWritable = false;
  private closing = false;

  constructor(
    dialect: Dialect,
    readonly checks: FileChecks,
  ) {
    this.db = new Kysely<Tables>({ dialect });
  }

  /** Not p-retry, which would need every error sorted for it: only a transaction that could not begin is tried again. */
  async transact<T>(work: (transaction: Database) => Promise<T>, maxAttempts = BUSY_ATTEMPTS): Promise<T> {
    for (let attempts = 1; ; attempts++) {
      if (this.closing) throw new Error("the daemon is shutting down");
      let begun = false;
      try {
        this.checks.assertSound();
        const result = await this.db.transaction().execute((transaction) => {
          begun = true;
          return work(transaction);
        });
        this.checks.confirmWrite();
        return result;
      } catch (error) {
        if (begun || !isBusy(error) || attempts === maxAttempts) {
          this.isKnownWritable = false;
          throw error;
        }
        await sleep(BUSY_PAUSE_MS);
      }
    }
  }

  async problem(): Promise<SaysoError | undefined> {
    try {
      this.checks.assertSound();
      this.checks.assertWritable();
      if (this.isKnownWritable) return undefined;
      // This changes nothing, but unlike an empty transaction it reaches the disk.
      const trial = sql.raw(`pragma user_version = ${MIGRATIONS.length}`);
      await this.transact((transaction) => trial.execute(transaction), TRIAL_BUSY_ATTEMPTS);
      this.isKnownWritable = true;
      return undefined;
    } catch (error) {
      if (error instanceof SaysoError) return error;
      const remedy = "check its disk, and restart the daemon if this stays";
      return new SaysoError("state_ledger", `the ledger cannot be written (${messageOf(error)})`, remedy);
    }
  }

  /** Empties the write-ahead log, which still holds deleted text. False if a reader is in the way. */
  async scrub(): Promise<boolean> {
    this.checks.assertSound();
    const emptied = await this.checkpoint();
    this.checks.confirmWrite();
    return emptied;
  }

  /**
   * Ends all writing, and moves what the write-ahead log holds into the main file. Throws if it cannot. Closing does not
   * do this, since the driver keeps the connection until its statements have been garbage collected.
   */
  async finishWriting(): Promise<void> {
    this.closing = true;
    for (let attempts = 1; !(await this.checkpoint()); attempts++) {
      if (attempts === BUSY_ATTEMPTS) throw new Error("another process is using the ledger");
      await sleep(BUSY_PAUSE_MS);
    }
  }

  private async checkpoint(): Promise<boolean> {
    const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(this.db);
    return rows[0]?.busy === 0;
  }
}
