import type { Selectable } from "kysely";
import type { Request, Status } from "../approvals/request.js";
import { type Database, inChunks, type Tables } from "./tables.js";

function toRequest(row: Selectable<Tables["requests"]>): Request {
  const outcome = row.outcome === null ? undefined : JSON.parse(row.outcome);
  return {
    ...JSON.parse(row.details),
    status: row.status,
    expiresAt: row.expires_at,
    timeoutMs: row.timeout_ms,
    outcome,
  };
}

export class RequestRecords {
  constructor(private readonly db: Database) {}

  /** False if the id was ever used. */
  async claimId(id: string): Promise<boolean> {
    const insert = this.db.insertInto("used_ids").values({ id });
    const result = await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst();
    return Boolean(result.numInsertedOrUpdatedRows);
  }

  async add(request: Request, rawCommand: string, needs: readonly string[]): Promise<void> {
    const { status, expiresAt, timeoutMs, outcome: _, ...details } = request;
    const { id, key, agent, session = "" } = request;
    await this.db
      .insertInto("requests")
      .values({
        id,
        key,
        agent,
        session,
        status,
        expires_at: expiresAt,
        timeout_ms: timeoutMs,
        details: JSON.stringify(details),
      })
      .execute();
    if (rawCommand !== request.command) {
      await this.db.insertInto("secrets").values({ request_id: id, command: rawCommand }).execute();
    }
    for (const some of inChunks([...new Set(needs)])) {
      await this.db
        .insertInto("needs")
        .values(some.map((need) => ({ need, agent, request_id: id })))
        .execute();
    }
  }

  async save(request: Request, closesAt: number | null): Promise<void> {
    const { id, status, expiresAt, timeoutMs } = request;
    const outcome = request.outcome ? JSON.stringify(request.outcome) : null;
    await this.db
      .updateTable("requests")
      .set({ status, outcome, expires_at: expiresAt, timeout_ms: timeoutMs, closes_at: closesAt })
      .where("id", "=", id)
      .execute();
    if (status !== "pending") await this.db.deleteFrom("needs").where("request_id", "=", id).execute();
  }

  async get(id: string): Promise<Request | undefined> {
    const row = await this.db.selectFrom("requests").selectAll().where("id", "=", id).executeTakeFirst();
    return row && toRequest(row);
  }

  async latest(key: string): Promise<Request | undefined> {
    const query = this.db.selectFrom("requests").selectAll().where("key", "=", key);
    const row = await query.orderBy("seq", "desc").limit(1).executeTakeFirst();
    return row && toRequest(row);
  }

  async rawCommand(request: Request): Promise<string> {
    const query = this.db.selectFrom("secrets").select("command").where("request_id", "=", request.id);
    return (await query.executeTakeFirst())?.command ?? request.command;
  }

  /** Deletes the raw text, unless a continuation still needs it. True if any was deleted. */
  async forgetRawCommand(id: string): Promise<boolean> {
    const unfinished = this.db
      .selectFrom("continuations")
      .select("request_id")
      .where("request_id", "=", id)
      .where("state", "!=", "done");
    const query = this.db.deleteFrom("secrets").where("request_id", "=", id).where("request_id", "not in", unfinished);
    return (await query.executeTakeFirst()).numDeletedRows > 0;
  }

  /** The newest `limit`, oldest first. */
  async list(filter: { status?: Status; agents?: readonly string[]; limit: number }): Promise<Request[]> {
    let query = this.db.selectFrom("requests").selectAll();
    if (filter.status) query = query.where("status", "=", filter.status);
    if (filter.agents) query = query.where("agent", "in", filter.agents);
    return (await query.orderBy("seq", "desc").limit(filter.limit).execute()).reverse().map(toRequest);
  }

  pending(): Promise<{ id: string; agent: string }[]> {
    return this.db
      .selectFrom("requests")
      .select(["id", "agent"])
      .where("status", "=", "pending")
      .orderBy("seq")
      .execute();
  }

  async pendingAmong(ids: readonly string[]): Promise<Request[]> {
    const found: Request[] = [];
    for (const some of inChunks(ids)) {
      const rows = await this.db.selectFrom("requests").selectAll().where("id", "in", some).execute();
      found.push(...rows.filter((row) => row.status === "pending").map(toRequest));
    }
    return found;
  }

  async countPending(of?: { agent: string; session?: string }): Promise<number> {
    let query = this.db
      .selectFrom("requests")
      .select(this.db.fn.countAll<number>().as("count"))
      .where("status", "=", "pending");
    if (of) query = query.where("agent", "=", of.agent).where("session", "=", of.session ?? "");
    return (await query.executeTakeFirstOrThrow()).count;
  }

  /** Pending requests that lack this. With no agent, anybody's. */
  async needing(need: string, agent?: string): Promise<string[]> {
    let query = this.db.selectFrom("needs").select("request_id").where("need", "=", need);
    if (agent !== undefined) query = query.where("agent", "=", agent);
    return (await query.execute()).map((row) => row.request_id);
  }

  async overdue(now: number, limit: number): Promise<Request[]> {
    const query = this.db.selectFrom("requests").selectAll().where("status", "=", "pending");
    return (await query.where("expires_at", "<=", now).limit(limit).execute()).map(toRequest);
  }

  async closing(now: number, limit: number): Promise<Request[]> {
    const query = this.db.selectFrom("requests").selectAll().where("closes_at", "<=", now);
    return (await query.limit(limit).execute()).map(toRequest);
  }

  /** Keys of the requests that a repost could still be about. */
  async openKeys(): Promise<string[]> {
    const keys = this.db.selectFrom("requests").select("key");
    const rows = await keys
      .where("status", "=", "pending")
      .unionAll(keys.where("closes_at", "is not", null))
      .execute();
    return rows.map((row) => row.key);
  }

  /** Deletes some closed requests, with their cards and continuations, and says how many. */
  async prune(before: number, limit: number): Promise<number> {
    const old = this.db
      .selectFrom("requests")
      .select("seq")
      .where("status", "in", ["allowed", "denied", "expired", "withdrawn"])
      .where("expires_at", "<", before)
      .where("closes_at", "is", null)
      .limit(limit);
    return Number((await this.db.deleteFrom("requests").where("seq", "in", old).executeTakeFirst()).numDeletedRows);
  }
}
