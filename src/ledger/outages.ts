import { type RawBuilder, sql } from "kysely";
import type { Address } from "../model/channel.js";
import { targetKey, toTarget } from "./card-row.js";
import type { Database } from "./tables.js";

/** A span of time, in milliseconds since 1970. */
export interface Gap {
  since: number;
  until: number;
}

/** A chat, and the requests whose cards there may have had a press that never arrived. */
export interface MissedPresses {
  address: Address;
  requestIds: string[];
}

/** The cards that could be pressed in the gap, and that nobody has answered. Each gives its request and its target. */
function waitingIn(channel: string, { since, until }: Gap): RawBuilder<{ request_id: string; target: string }> {
  const unanswered = sql`
    select id from requests where status = 'pending'
    union all select id from requests where status = 'expired' and expires_at > ${since}`;
  // A copy that was taken in after a press has no time of posting.
  const wasShown = sql`channel = ${channel} and message_id is not null and coalesce(posted_at, 0) < ${until}`;
  return sql`
    select request_id, target from cards where request_id in (${unanswered}) and ${wasShown}
    union
    select group_members.request_id, target from group_members join cards using (group_id)
    where group_members.request_id in (${unanswered}) and ${wasShown}`;
}

/** When each channel was last listened to, and which chats are to be told that it was not. */
export class OutageRecords {
  constructor(private readonly db: Database) {}

  async listenedAt(channel: string): Promise<number | undefined> {
    const query = this.db.selectFrom("listening").select("at").where("channel", "=", channel);
    return (await query.executeTakeFirst())?.at;
  }

  async setListenedAt(channel: string, at: number): Promise<void> {
    const insert = this.db.insertInto("listening").values({ channel, at });
    await insert.onConflict((conflict) => conflict.column("channel").doUpdateSet({ at })).execute();
  }

  async anyWaited(channel: string, gap: Gap): Promise<boolean> {
    return (await sql`${waitingIn(channel, gap)} limit 1`.execute(this.db)).rows.length > 0;
  }

  /** Presses that were made in the gap are lost. */
  async add(channel: string, gap: Gap): Promise<void> {
    // Without a `where`, SQLite would read `on conflict` as part of a join.
    await sql`
      insert into missed_presses (request_id, channel, target, untold)
      select request_id, ${channel}, target, 1 from (${waitingIn(channel, gap)}) as waiting where true
      on conflict (request_id, channel, target) do update set untold = 1`.execute(this.db);
  }

  /** Leaves out a chat that has been told of all of these requests since `quietSince`. Pending requests come first. */
  async untold(channel: string, quietSince: number): Promise<MissedPresses[]> {
    const rows = await this.db
      .selectFrom("missed_presses")
      .innerJoin("requests", "requests.id", "missed_presses.request_id")
      .select(["id", "target", "told_at"])
      .where("channel", "=", channel)
      .where("untold", "=", 1)
      .where("status", "in", ["pending", "expired"])
      .orderBy("status", "desc")
      .orderBy("seq")
      .execute();
    const due = rows.filter(({ told_at }) => told_at === null || told_at < quietSince);
    return [...new Set(due.map(({ target }) => target))].map((target) => ({
      address: { channel, target: toTarget(target) },
      requestIds: rows.filter((row) => row.target === target).map(({ id }) => id),
    }));
  }

  async setTold({ channel, target }: Address, at: number): Promise<void> {
    const update = this.db.updateTable("missed_presses").set({ untold: 0, told_at: at });
    await update.where((eb) => eb.and({ channel, target: targetKey(target), untold: 1 })).execute();
  }
}
