import type { PostgresPool, PostgresPoolClient } from "kysely";
import { BEGIN } from "./locks.js";
import type { Session } from "./session.js";

/** Lends the session to one user at a time, so that no statement of Kysely's lands in another's transaction. */
export class Lender {
  private readonly waiting = { transactions: [] as (() => void)[], statements: [] as (() => void)[] };
  private isLent = false;
  private wasTransaction = false;

  constructor(private readonly session: Session) {}

  /** Kysely's way to one of the two lines. */
  pool(line: keyof Lender["waiting"]): PostgresPool {
    const client = { query: this.query.bind(this), release: () => this.lendToNext() } as PostgresPoolClient;
    return {
      connect: () =>
        new Promise((lend) => {
          this.waiting[line].push(() => lend(client));
          if (!this.isLent) this.lendToNext();
        }),
      end: () => this.session.close(),
    };
  }

  /**
   * Transactions go first. The queue starts one over if it begins late, and behind every chat's reads of a slow database
   * it would always be late. But one statement may go between two of them, so that a run of writes holds up no read for long.
   */
  private lendToNext(): void {
    const { transactions, statements } = this.waiting;
    this.wasTransaction = transactions.length > 0 && !(this.wasTransaction && statements.length > 0);
    const lend = (this.wasTransaction ? transactions : statements).shift();
    this.isLent = lend !== undefined;
    lend?.();
  }

  private async query(text: string, parameters: readonly unknown[]): Promise<unknown> {
    const { session } = this;
    if (text !== "begin") return session.query(text, parameters.length > 0 ? parameters : undefined);
    return session.queryOwn(BEGIN).catch(async (error: unknown) => {
      // Kysely rolls back only a transaction that it has seen begin.
      await session.query("rollback");
      throw error;
    });
  }
}
