import type { MachineFilter } from "../model/machine.js";
import { slicesOf } from "./audit/slices.js";
import { entriesFrom, requestsFrom } from "./machine-column.js";
import type { Database } from "./tables.js";

export interface VerdictCounts {
  allowed: number;
  asked: number;
  denied: number;
  /** What would have asked, had the policy not only observed. */
  observed: number;
}

/** What the overview reads. Without a filter, no statement here takes longer as the ledger grows. */
export class Statistics {
  constructor(private readonly db: Database) {}

  /** What the policy said between two times, both included. */
  async verdicts(since: number, until: number, filter: MachineFilter = {}): Promise<VerdictCounts> {
    const counts: VerdictCounts = { allowed: 0, asked: 0, denied: 0, observed: 0 };
    const { fn } = this.db;
    const outcomes = ["allowed", "asked", "denied", "observed"] as const;
    const columns = outcomes.map((outcome) => fn.countAll<number>().filterWhere("outcome", "=", outcome).as(outcome));
    for await (const slice of slicesOf(this.db, { since, until, order: "asc" })) {
      const row = await entriesFrom(slice, filter)
        .clearOrderBy()
        .where("event", "=", "verdict")
        .select(columns)
        .executeTakeFirstOrThrow();
      for (const outcome of outcomes) counts[outcome] += row[outcome];
    }
    return counts;
  }

  /** Their ids, newest first. */
  async newestRequests(limit: number, filter: MachineFilter = {}): Promise<string[]> {
    const rows = await requestsFrom(this.db.selectFrom("requests").select("id"), filter)
      .orderBy("seq", "desc")
      .limit(limit)
      .execute();
    return rows.map((row) => row.id);
  }
}
