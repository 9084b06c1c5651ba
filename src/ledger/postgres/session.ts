// One connection to PostgreSQL. It is never opened again once it has ended, since locks end with it.
import { randomUUID } from "node:crypto";
import pg from "pg";
import { SECOND } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";
import { databaseName } from "../../config/database.js";
import { escapeNul, unescapeNul } from "../nul.js";
import { cannotConnect, causeOf, dial } from "./dial.js";
import { poolerError, sharesSessions } from "./pooler.js";

const CLOSE_MS = SECOND;

// The server keeps each prepared statement for as long as the session lasts. Long ones seldom come twice.
const MAX_PREPARED = 500;
const PREPARED_MAX_PARAMETERS = 60;

/**
 * A transaction whose process is paused would hold up every other writer. A prepared statement keeps its plan, so one
 * that was made while a table was empty must use the index all the same.
 */
const SETTINGS = `
  set search_path = sayso;
  set default_transaction_isolation = 'read committed';
  set idle_in_transaction_session_timeout = '5s';
  set enable_seqscan = off;
  set jit = off;
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

export class Session {
  /** The database, for messages. */
  readonly name: string;
  /** Resolves, with the cause, when the connection has ended. */
  readonly ended: Promise<SaysoError>;
  private announceEnd: (cause: SaysoError) => void = () => undefined;
  /** It is set in the server's session, and shows later that statements still reach that one. */
  private readonly mark = randomUUID();
  private endedBy: string | undefined;
  private lastStatement: Promise<unknown> = Promise.resolve();
  private readonly prepared = new Map<string, string>();

  private constructor(
    private readonly client: pg.Client,
    url: string,
  ) {
    this.name = databaseName(url);
    this.ended = new Promise((resolve) => {
      this.announceEnd = resolve;
    });
    client.on("error", (error) => this.end(causeOf(error)));
    const { INT8, NUMERIC, TEXT } = pg.types.builtins;
    for (const type of [INT8, NUMERIC]) client.setTypeParser(type, Number);
    client.setTypeParser(TEXT, unescapeNul);
  }

  /** A statement that gets no answer for `patienceMs` ends the session. */
  static async open(url: string, patienceMs: number): Promise<Session> {
    const { client, again } = await dial(url, patienceMs);
    const session = new Session(client, url);
    try {
      if (await sharesSessions(client, again)) throw poolerError(session.name);
      // Waiting for a lock fails first, which leaves the session whole.
      const own = `set lock_timeout = ${patienceMs - SECOND}; set sayso.session = '${session.mark}'`;
      await session.client.query(`${SETTINGS}; ${own}`);
      return session;
    } catch (error) {
      session.end("it could not be opened");
      throw error instanceof SaysoError ? error : cannotConnect(url, causeOf(error));
    }
  }

  /**
   * Runs a statement after those before it, inside whatever transaction is open. With no `parameters` the text may be
   * several statements, and the result is the last one's. Throws `unavailable` once the connection has ended.
   */
  query<Row extends object>(text: string, parameters?: readonly unknown[]): Promise<pg.QueryResult<Row>> {
    const result = this.lastStatement.then(() => this.send<Row>(text, parameters));
    this.lastStatement = result.catch(() => undefined);
    return result;
  }

  /**
   * Runs the statements, and ends the session if they reached one that is not its own, as they can once a pooler's mode
   * has been changed under a running daemon.
   */
  async queryOwn(statements = ""): Promise<pg.QueryResult> {
    const result = await this.query(`${statements}; select where ${this.isOwn}`);
    if (result.rowCount === 1) return result;
    this.end("a pooler has given its session to another client");
    throw this.lossError();
  }

  /** The same check, as a condition in SQL. */
  get isOwn(): string {
    return `current_setting('sayso.session', true) = '${this.mark}'`;
  }

  async close(): Promise<void> {
    this.endedBy ??= "it was closed";
    // A server that has stalled would never finish the goodbye.
    const timer = setTimeout(() => this.end("it was closed"), CLOSE_MS);
    await this.client.end();
    clearTimeout(timer);
  }

  private async send<Row extends object>(text: string, parameters?: readonly unknown[]): Promise<pg.QueryResult<Row>> {
    if (this.endedBy !== undefined) throw this.lossError();
    try {
      const name = parameters && parameters.length <= PREPARED_MAX_PARAMETERS ? this.nameOf(text) : undefined;
      const results = await this.client.query<Row>({ text, name, values: parameters?.map(toParameter) });
      return Array.isArray(results) ? results.at(-1) : results;
    } catch (error) {
      // Classes 08 and 57P, and the timeout of a transaction, are the server's ways to say that it hangs up.
      if (error instanceof pg.DatabaseError && !/^(08|57P|25P03)/.test(error.code ?? "")) throw error;
      this.end(causeOf(error));
      throw this.lossError();
    }
  }

  private nameOf(text: string): string | undefined {
    if (!this.prepared.has(text) && this.prepared.size < MAX_PREPARED)
      this.prepared.set(text, `s${this.prepared.size}`);
    return this.prepared.get(text);
  }

  private end(cause: string): void {
    this.endedBy ??= cause;
    this.client.connection.stream.destroy();
    this.announceEnd(this.lossError());
  }

  private lossError(): SaysoError {
    return new SaysoError("unavailable", `the connection to the database ${this.name} was lost (${this.endedBy})`);
  }
}

function toParameter(value: unknown): unknown {
  if (typeof value !== "number") return escapeNul(value);
  // SQLite compares an integer column with any number. PostgreSQL refuses a fraction, and one that is out of range.
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Math.round(value), Number.MAX_SAFE_INTEGER));
}
