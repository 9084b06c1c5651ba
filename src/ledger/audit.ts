import { type SelectQueryBuilder, sql } from "kysely";
import type { Request } from "../model/request.js";
import { type Database, firstWithin, inChunks, type Tables } from "./tables.js";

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

export function aboutRequest({ id, agent, session, command, cwd }: Request): Partial<AuditEntry> {
  return { request: id, agent, session, command, cwd };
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

const PAGE_MAX_BYTES = 4 * 1024 * 1024;

/** The size of the columns that can be long. */
const BYTES = sql<number>`coalesce(octet_length(command), 0) + coalesce(octet_length(why), 0) + coalesce(octet_length(cwd), 0)`;

export class AuditRecords {
  constructor(private readonly db: Database) {}

  async add(entries: readonly AuditEntry[]): Promise<void> {
    for (const some of inChunks(entries, 50)) await this.db.insertInto("audit").values(some).execute();
  }

  /** The entries that follow `from` in the given order: at most `limit`, and fewer if they are large. */
  async page(filter: AuditFilter, order: "asc" | "desc", limit: number, from?: Cursor): Promise<AuditRecord[]> {
    return (await this.pageAndNext(filter, order, limit, from)).records;
  }

  /** `next` is where to go on from, if there may be more. */
  async pageAndNext(
    filter: AuditFilter,
    order: "asc" | "desc",
    limit: number,
    from?: Cursor,
  ): Promise<{ records: AuditRecord[]; next?: Cursor }> {
    const sized = this.matching(filter, order, from).select(["at", "seq", BYTES.as("bytes")]);
    const all = await sized.limit(limit).execute();
    const some = firstWithin(all, PAGE_MAX_BYTES);
    const seqs = some.map(({ seq }) => seq);
    const records: AuditRecord[] = [];
    for (const chunk of inChunks(seqs)) {
      const rows = await this.matching({}, order).selectAll().where("seq", "in", chunk).execute();
      records.push(...(rows.map(withoutNulls) as AuditRecord[]));
    }
    return { records, next: some.length < all.length || all.length === limit ? some.at(-1) : undefined };
  }

  /** The place just before the newest `count` entries. Undefined if there are no more than that. */
  beforeNewest(filter: AuditFilter, count: number): Promise<Cursor | undefined> {
    return this.matching(filter, "desc").select(["at", "seq"]).limit(1).offset(count).executeTakeFirst();
  }

  /** Deletes some old entries, and says how many. */
  async prune(before: number, now: number, limit: number): Promise<number> {
    const kept = this.matching({ since: before, until: now }, "asc").select("seq");
    const oldestKept = await kept.limit(1).executeTakeFirst();
    let old = this.db.selectFrom("audit").select("seq").where("at", "<", before).limit(limit);
    // An entry written after one that is kept is not old: the clock was behind when it was dated.
    if (oldestKept) old = old.where(sql<boolean>`+seq < ${oldestKept.seq}`);
    return Number((await this.db.deleteFrom("audit").where("seq", "in", old).executeTakeFirst()).numDeletedRows);
  }

  private matching(
    filter: AuditFilter,
    order: "asc" | "desc",
    from?: Cursor,
  ): SelectQueryBuilder<Tables, "audit", object> {
    let query = this.db.selectFrom("audit");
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
    return query.orderBy("at", order).orderBy("seq", order);
  }
}

function withoutNulls(row: object): object {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));
}
