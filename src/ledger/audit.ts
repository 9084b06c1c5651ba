import { sql } from "kysely";
import { type Database, inChunks } from "./tables.js";

export const OUTCOMES = [
  "allowed",
  "asked",
  "denied",
  "expired",
  "withdrawn",
  "refused",
  "added",
  "removed",
  "delivered",
  "failed",
] as const;

/** Secrets are masked before an entry is made. */
export interface AuditEntry {
  at: number;
  event: "verdict" | "decision" | "collection" | "press" | "rule" | "continuation";
  outcome: (typeof OUTCOMES)[number];
  agent?: string;
  session?: string;
  request?: string;
  command?: string;
  cwd?: string;
  /** The person and where they acted. */
  who?: string;
  why?: string;
}

export type AuditRecord = AuditEntry & { seq: number };

export interface AuditFilter {
  agent?: string;
  outcome?: AuditEntry["outcome"];
  since?: number;
  until?: number;
  /** Text in the command, the reason, the person or the request's id. */
  search?: string;
}

/** An entry's place in the trail. */
export type Cursor = Pick<AuditRecord, "at" | "seq">;

export class AuditRecords {
  constructor(private readonly db: Database) {}

  async add(entries: readonly AuditEntry[]): Promise<void> {
    for (const some of inChunks(entries, 50)) await this.db.insertInto("audit").values(some).execute();
  }

  /** One page: the entries that follow `from` in the given order. */
  async page(filter: AuditFilter, order: "asc" | "desc", limit: number, from?: Cursor): Promise<AuditRecord[]> {
    let query = this.db.selectFrom("audit").selectAll();
    if (filter.agent !== undefined) query = query.where("agent", "=", filter.agent);
    if (filter.outcome) query = query.where("outcome", "=", filter.outcome);
    if (filter.since !== undefined) query = query.where("at", ">=", filter.since);
    if (filter.until !== undefined) query = query.where("at", "<=", filter.until);
    if (filter.search) {
      const pattern = `%${filter.search.replace(/[!%_]/g, "!$&")}%`;
      query = query.where(sql<boolean>`concat_ws(' ', command, why, who, request, agent) like ${pattern} escape '!'`);
    }
    if (from)
      query = query.where(sql<boolean>`(at, seq) ${sql.raw(order === "asc" ? ">" : "<")} (${from.at}, ${from.seq})`);
    const rows = await query.orderBy("at", order).orderBy("seq", order).limit(limit).execute();
    const withoutNulls = (row: object): object =>
      Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));
    return rows.map(withoutNulls) as AuditRecord[];
  }

  /** Deletes some old entries, and says how many. */
  async prune(before: number, limit: number): Promise<number> {
    const old = this.db.selectFrom("audit").select("seq").where("at", "<", before).limit(limit);
    return Number((await this.db.deleteFrom("audit").where("seq", "in", old).executeTakeFirst()).numDeletedRows);
  }
}
