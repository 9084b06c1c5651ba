import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, sql } from "kysely";
import { messageOf, SaysoError } from "../base/error.js";
import { AuditRecords } from "./audit.js";
import { CallRecords } from "./calls.js";
import { CardRecords } from "./cards.js";
import { ContinuationRecords } from "./continuations.js";
import type { FileChecks } from "./file-checks.js";
import { GroupRecords } from "./groups.js";
import { MachineRecords } from "./machines.js";
import { MIGRATIONS } from "./migrations.js";
import { ReminderRecords } from "./reminders.js";
import { RequestRecords } from "./requests.js";
import { RuleRecords } from "./rules.js";
import { SessionRecords } from "./sessions.js";
import { isBusy, type OpenedSqlite } from "./sqlite.js";
import { Statistics } from "./statistics.js";
import type { Database, Tables } from "./tables.js";

const BUSY_ATTEMPTS = 150;
const BUSY_PAUSE_MS = 40;
const TRIAL_BUSY_ATTEMPTS = 10;

export interface Records {
  requests: RequestRecords;
  calls: CallRecords;
  cards: CardRecords;
  groups: GroupRecords;
  reminders: ReminderRecords;
  continuations: ContinuationRecords;
  audit: AuditRecords;
  rules: RuleRecords;
  sessions: SessionRecords;
  machines: MachineRecords;
  statistics: Statistics;
}

function recordsOn(db: Database): Records {
  return {
    requests: new RequestRecords(db),
    calls: new CallRecords(db),
    cards: new CardRecords(db),
    groups: new GroupRecords(db),
    reminders: new ReminderRecords(db),
    continuations: new ContinuationRecords(db),
    audit: new AuditRecords(db),
    rules: new RuleRecords(db),
    sessions: new SessionRecords(db),
    machines: new MachineRecords(db),
    statistics: new Statistics(db),
  };
}

export class Ledger {
  /** For reading. Never use it inside `write`, which has the only connection. */
  readonly read: Records;
  readonly checks: FileChecks;
  private readonly db: Database;
  /** False until a trial write has worked, and again after any write has failed. */
  private isKnownWritable = false;
  private closing = false;

  constructor({ dialect, checks }: OpenedSqlite) {
    this.db = new Kysely<Tables>({ dialect });
    this.read = recordsOn(this.db);
    this.checks = checks;
  }

  /** One transaction, durable when it resolves. */
  write<T>(work: (records: Records) => Promise<T>): Promise<T> {
    return this.transact((transaction) => work(recordsOn(transaction)), BUSY_ATTEMPTS);
  }

  /** Why the ledger cannot be relied on, or undefined if it can. */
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

  close(): Promise<void> {
    return this.db.destroy();
  }

  private async checkpoint(): Promise<boolean> {
    const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(this.db);
    return rows[0]?.busy === 0;
  }

  /** Not p-retry, which would need every error sorted for it: only a transaction that could not begin is tried again. */
  private async transact<T>(work: (transaction: Database) => Promise<T>, maxAttempts: number): Promise<T> {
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
}
