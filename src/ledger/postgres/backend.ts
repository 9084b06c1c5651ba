import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import { SECOND } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import type { Backend, Fragments } from "../backend.js";
import type { Database, Tables } from "../tables.js";
import { BEGIN } from "./locks.js";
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
  /** False until a trial write has worked, and again after any write has failed. */
  private isKnownWritable = false;

  constructor(readonly session: Session) {
    this.db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: poolOfOne(session) }) });
  }

  async transact<T>(work: (transaction: Database) => Promise<T>): Promise<T> {
    try {
      return await this.db.transaction().execute(work);
    } catch (error) {
      this.isKnownWritable = false;
      throw error;
    }
  }

  problem(): Promise<SaysoError | undefined> {
    return this.failureOf(this.isKnownWritable ? sql`select 1`.execute(this.db) : this.tryToWrite());
  }

  /** As `problem`, for a standby, which writes nothing. */
  silence(): Promise<SaysoError | undefined> {
    return this.failureOf(this.session.query("select 1"));
  }

  /** Deleted text stays in dead rows and in the server's log, which only the server can clear. */
  async scrub(): Promise<boolean> {
    return true;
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

/** Lends the session to one user at a time, so that no statement of Kysely's lands in another's transaction. */
function poolOfOne(session: Session): PostgresPool {
  const query = async (text: string, parameters: readonly unknown[]): Promise<unknown> => {
    if (text !== "begin") return session.query(text, parameters.length > 0 ? parameters : undefined);
    return session.query(BEGIN).catch(async (error: unknown) => {
      // Kysely rolls back only a transaction that it has seen begin.
      await session.query("rollback");
      throw error;
    });
  };
  let returned = Promise.resolve();
  return {
    connect: () =>
      new Promise((lend) => {
        returned = returned.then(() => new Promise((release) => lend({ query, release } as PostgresPoolClient)));
      }),
    end: () => session.close(),
  };
}
