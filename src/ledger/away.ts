import { hash } from "node:crypto";
import { DAY } from "../base/duration.js";
import type { Request } from "../model/request.js";
import type { Database } from "./tables.js";

const KEPT_MS = 7 * DAY;

export type OfSession = Pick<Request, "machine" | "agent" | "session">;

const nameOf = ({ machine, agent, session }: OfSession): string =>
  hash("sha256", JSON.stringify([machine, agent, session]), "base64url");

/** The sessions that were last answered from a chat. */
export class AwayRecords {
  constructor(private readonly db: Database) {}

  async has(session: OfSession): Promise<boolean> {
    const query = this.db.selectFrom("away").select("name").where("name", "=", nameOf(session));
    return (await query.executeTakeFirst()) !== undefined;
  }

  async set(session: OfSession, isAway: boolean, now: number): Promise<void> {
    const name = nameOf(session);
    await this.db.deleteFrom("away").where("name", "=", name).execute();
    if (!isAway) return;
    await this.db
      .deleteFrom("away")
      .where("since", "<", now - KEPT_MS)
      .execute();
    await this.db.insertInto("away").values({ name, since: now }).execute();
  }
}
