import type { Address, MessageRef } from "../model/channel.js";
import type { SessionName } from "../model/session.js";
import { targetKey } from "./card-row.js";
import { SESSION_COLUMNS, storedSession, withMachine } from "./machine-column.js";
import type { Database } from "./tables.js";

/** Which session each posted message is about, so that a reply to the message finds it. */
export class MessageRecords {
  constructor(private readonly db: Database) {}

  async add(
    { channel, target }: Address,
    ref: MessageRef,
    about: SessionName,
    at: number,
    { rootId, requestId }: { rootId?: string; requestId?: string } = {},
  ): Promise<void> {
    await this.db
      .insertInto("messages")
      .values({
        channel,
        target: targetKey(target),
        chat: ref.chat,
        message_id: ref.id,
        thread_id: ref.thread,
        root_id: rootId,
        request_id: requestId,
        ...storedSession(about),
        at,
      })
      .execute();
  }

  /** The message that the session's messages there go under, if it has posted any since that time. */
  async rootOf({ channel, target }: Address, about: SessionName, since: number): Promise<string | undefined> {
    const latest = await this.db
      .selectFrom("messages")
      .select("root_id")
      .where((eb) => eb.and({ ...storedSession(about), channel, target: targetKey(target) }))
      .where("root_id", "is not", null)
      .where("at", ">=", since)
      .orderBy("seq", "desc")
      .limit(1)
      .executeTakeFirst();
    return latest?.root_id ?? undefined;
  }

  /** The session that the message is about, or whose thread it begins. Its `session` is empty if none was named. */
  async sessionAt(channel: string, { chat, id }: MessageRef): Promise<SessionName | undefined> {
    const place = { channel, chat, message_id: id };
    const posted = this.db.selectFrom("messages").select(SESSION_COLUMNS);
    // A card whose posting seemed to fail, or that an earlier version posted, is known only by its request.
    const cards = this.db
      .selectFrom("cards")
      .innerJoin("requests", "requests.id", "cards.request_id")
      .select(SESSION_COLUMNS);
    const row =
      (await posted
        .where((eb) => eb.and(place))
        .orderBy("seq", "desc")
        .executeTakeFirst()) ?? (await cards.where((eb) => eb.and(place)).executeTakeFirst());
    return row && withMachine(row);
  }

  /** The request whose details the message gives. */
  async requestAt(channel: string, { chat, id }: MessageRef): Promise<string | undefined> {
    const query = this.db.selectFrom("messages").select("request_id");
    const row = await query.where((eb) => eb.and({ channel, chat, message_id: id })).executeTakeFirst();
    return row?.request_id ?? undefined;
  }

  /** Whether the session has any message in the thread that this message begins. */
  async hasThread(channel: string, { chat, id }: MessageRef, about: SessionName): Promise<boolean> {
    const where = { ...storedSession(about), channel, chat, thread_id: id };
    const query = this.db.selectFrom("messages").select("seq").limit(1);
    return (await query.where((eb) => eb.and(where)).executeTakeFirst()) !== undefined;
  }

  /** Gives how many it deleted. */
  async prune(before: number, limit: number): Promise<number> {
    const old = this.db.selectFrom("messages").select("seq").where("at", "<", before).limit(limit);
    return Number((await this.db.deleteFrom("messages").where("seq", "in", old).executeTakeFirst()).numDeletedRows);
  }
}
