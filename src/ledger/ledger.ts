import { setTimeout as sleep } from "node:timers/promises";
import { type Dialect, Kysely, sql } from "kysely";
import { AuditRecords } from "./audit.js";
import { CallRecords } from "./calls.js";
import { CardRecords } from "./cards.js";
import { ContinuationRecords } from "./continuations.js";
import { RequestRecords } from "./requests.js";
import { RuleRecords } from "./rules.js";
import { isBusy } from "./sqlite.js";
import type { Database, Tables } from "./tables.js";

const BUSY_ATTEMPTS = 150;

export interface Records {
  requests: RequestRecords;
  calls: CallRecords;
  cards: CardRecords;
  continuations: ContinuationRecords;
  audit: AuditRecords;
  rules: RuleRecords;
}

function recordsOn(db: Database): Records {
  return {
    requests: new RequestRecords(db),
    calls: new CallRecords(db),
    cards: new CardRecords(db),
    continuations: new ContinuationRecords(db),
    audit: new AuditRecords(db),
    rules: new RuleRecords(db),
  };
}

export class Ledger {
  /** For reading. Never use it inside `write`, which has the only connection. */
  readonly read: Records;
  private readonly db: Database;

  constructor(dialect: Dialect) {
    this.db = new Kysely<Tables>({ dialect });
    this.read = recordsOn(this.db);
  }

  /** One transaction, durable when it resolves. */
  async write<T>(work: (records: Records) => Promise<T>): Promise<T> {
    for (let attempts = 1; ; attempts++) {
      let begun = false;
      try {
        return await this.db.transaction().execute((transaction) => {
          begun = true;
          return work(recordsOn(transaction));
        });
      } catch (error) {
        if (begun || !isBusy(error) || attempts === BUSY_ATTEMPTS) throw error;
        await sleep(40);
      }
    }
  }

  /** Empties the write-ahead log, which still holds deleted text. False if a reader is in the way. */
  async scrub(): Promise<boolean> {
    const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(this.db);
    return rows[0]?.busy === 0;
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}
