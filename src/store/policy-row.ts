// The policy's text in PostgreSQL: one row, changed by compare-and-set.
import { sql } from "kysely";
import { codeOf, SaysoError } from "../base/error.js";
import type { PostgresBackend } from "../ledger/postgres/backend.js";

interface StoredText {
  text: string;
  /** The transaction that wrote it, so that a change made with psql is noticed too. */
  revision: string;
}

const READ = `select xmin::text as revision, case when xmin::text != $1 then text end as text from policy`;
const IN_FAILED_TRANSACTION = "25P02";

export class PolicyRow {
  /** What errors call it. */
  readonly name: string;
  /** As it was last read or written. */
  private known: StoredText | undefined;

  constructor(private readonly backend: PostgresBackend) {
    this.name = `the policy in ${backend.session.name}`;
  }

  /** Undefined if there is no policy yet. It may be called inside a transaction of the ledger's. */
  async read(): Promise<string | undefined> {
    const { known } = this;
    const { rows } = await this.backend.session
      .query<{ revision: string; text: string | null }>(READ, [known?.revision ?? ""])
      .catch((error: unknown) => {
        // This read shares the session, so it can land between another's failed statement and its rollback.
        if (codeOf(error) !== IN_FAILED_TRANSACTION) throw error;
        throw new SaysoError("unavailable", `the database ${this.backend.session.name} is busy; try again`);
      });
    const [row] = rows;
    this.known = row && (row.text === null ? known : { revision: row.revision, text: row.text });
    return this.known?.text;
  }

  /** As `changeFile`: `change` may be called several times, and returns its argument to change nothing. */
  async change(change: (text?: string) => string): Promise<void> {
    // A writer loses a round only to one that has finished, so this ends.
    for (;;) {
      const before = await this.read();
      const revision = this.known?.revision;
      const text = change(before);
      if (text === before) return;
      const write =
        revision === undefined
          ? sql`insert into policy (text) values (${text}) on conflict do nothing`
          : sql`update policy set text = ${text} where xmin::text = ${revision}`;
      // One statement, outside any transaction, so that `read` never sees what is not yet durable.
      const { rows } = await sql<{ revision: string }>`${write} returning xmin::text as revision`.execute(
        this.backend.db,
      );
      if (!rows[0]) continue;
      this.known = { text, revision: rows[0].revision };
      return;
    }
  }
}
