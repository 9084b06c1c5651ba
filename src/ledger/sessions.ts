import { type Selectable, sql } from "kysely";
import type { Database, Tables } from "./tables.js";

export type SessionRecord = Selectable<Tables["sessions"]>;
export type SessionName = Pick<SessionRecord, "agent" | "session">;

/** Only the sessions that reported last are kept. */
const MAX_SESSIONS = 500;

export class SessionRecords {
  constructor(private readonly db: Database) {}

  get({ agent, session }: SessionName): Promise<SessionRecord | undefined> {
    const query = this.db.selectFrom("sessions").selectAll();
    return query.where("agent", "=", agent).where("session", "=", session).executeTakeFirst();
  }

  async save(record: SessionRecord): Promise<void> {
    // Replacing gives the row a new rowid, so rowids are the order of the reports whatever the clock does.
    await this.db.insertInto("sessions").orReplace().values(record).execute();
    await sql`delete from sessions where rowid <= (
      select rowid from sessions order by rowid desc limit 1 offset ${MAX_SESSIONS})`.execute(this.db);
  }

  /** The latest report first. */
  list(): Promise<SessionRecord[]> {
    return this.db.selectFrom("sessions").selectAll().orderBy(sql`rowid`, "desc").execute();
  }

  /** For each session that has pending requests, the oldest of them. The latest comes first. */
  oldestPending(): Promise<(SessionName & { id: string })[]> {
    const oldest = this.db
      .selectFrom("requests")
      .select(sql<number>`min(seq)`.as("seq"))
      .where("status", "=", "pending");
    return this.db
      .selectFrom("requests")
      .select(["agent", "session", "id"])
      .where("seq", "in", oldest.groupBy(["agent", "session"]))
      .orderBy("seq", "desc")
      .execute();
  }

  /** Whether the session has had a decision from one of these channels since that time. */
  async wasAnsweredVia(channels: string[], { agent, session }: SessionName, since: number): Promise<boolean> {
    const found = await this.db
      .selectFrom("requests")
      .select("id")
      .where("status", "in", ["allowed", "denied"])
      .where("agent", "=", agent)
      .where("session", "=", session)
      // A parked session collects its decision in a later turn than the one that asked.
      .where(sql<number>`coalesce(outcome ->> 'collectedAt', outcome ->> 'at')`, ">=", since)
      .where(sql<string>`outcome ->> '$.cause.by.via'`, "in", channels)
      .limit(1)
      .executeTakeFirst();
    return found !== undefined;
  }
}
