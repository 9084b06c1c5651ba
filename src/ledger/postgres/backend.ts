import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, PostgresDialect, sql } from "kysely";
import { SECOND } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import type { Backend, Fragments } from "../backend.js";
import type { Database, Tables } from "../tables.js";
import { Lender } from "./lender.js";
import type { Session } from "./session.js";

/** Health is asked for by those who will not wait until the session gives up. */
const HEALTH_PATIENCE_MS = 2 * SECOND;

const FRAGMENTS: Fragments = {
  // PostgreSQL reads no field of a document that has \u0000 or half a surrogate pair anywhere, so those are defused.
  jsonField: (column, ...path) =>
    sql`(replace(${sql.ref(column)}, E'\\\\u', E'\\\\n')::json #>> ${sql.lit(`{${path.join(",")}}`)})`,
  unindexed: (column) => sql`(${sql.ref(column)} || '')`,
  isBeyondAscii: (column) => sql`${sql.ref(column)} ~ '[^[:ascii:]]'`,
  // In a Turkish database, I and i would otherwise be different letters.
  like: (text, pattern) => sql`${text} collate "C" ilike ${pattern} escape '!'`,
  dateTime: (ms) => sql`to_char(to_timestamp((${ms}) / 1000) at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS')`,
};

/** The ledger on one session. Closing it closes the session. */
export class PostgresBackend implements Backend {
  readonly db: Database;
  readonly fragments = FRAGMENTS;
  private readonly forTransactions: Database;
  /** False until a trial write has worked, and again after any write has failed. */
  private isKnownWritable = false;
  /** Anybody can ask for health, so all who ask while a trial is under way get its result. */
  private readonly trials: Partial<Record<"write" | "read", Promise<SaysoError | undefined>>> = {};

  constructor(readonly session: Session) {
    const lender = new Lender(session);
    this.db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: lender.pool("statements") }) });
    this.forTransactions = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: lender.pool("transactions") }) });
    // Kysely closes only a pool that it has used, and a caller may use nothing but transactions.
    void this.db.connection().execute(async () => undefined);
  }

  async transact<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    try {
      return await this.forTransactions.transaction().execute(work);
    } catch (error) {
      this.isKnownWritable = false;
      throw error;
    }
  }

  problem(): Promise<SaysoError | undefined> {
    return this.shared("write", () => (this.isKnownWritable ? sql`select 1`.execute(this.db) : this.tryToWrite()));
  }

  /** As `problem`, for a standby, which writes nothing. */
  silence(): Promise<SaysoError | undefined> {
    return this.shared("read", () => this.session.query("select 1"));
  }

  /** Deleted text stays in dead rows and in the server's log, which only the server can clear. */
  async scrub(): Promise<boolean> {
    return true;
  }

  private shared(kind: "write" | "read", trial: () => Promise<unknown>): Promise<SaysoError | undefined> {
    this.trials[kind] ??= this.failureOf(trial()).finally(() => delete this.trials[kind]);
    return this.trials[kind];
  }

  private async tryToWrite(): Promise<void> {
    await this.transact((transaction) => sql`update schema_version set version = version`.execute(transaction));
    this.isKnownWritable = true;
  }

  private async failureOf(trial: Promise<unknown>): Promise<SaysoError | undefined> {
    const { name } = this.session;
    const silence = new SaysoError("unavailable", `the database ${name} is not answering`);
    try {
      return await Promise.race([trial.then(() => undefined), sleep(HEALTH_PATIENCE_MS, silence, { ref: false })]);
    } catch (error) {
      if (error instanceof SaysoError) return error;
      return new SaysoError("state_ledger", `the database ${name} cannot be written (${messageOf(error)})`);
    }
  }
}
