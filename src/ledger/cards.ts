import { type Selectable, sql } from "kysely";
import { HOUR, MINUTE } from "../base/duration.js";
import type { Address, MessageRef, Target } from "../model/channel.js";
import type { Message } from "../model/message.js";
import { type Database, inChunks, type Tables } from "./tables.js";

/** One copy of a card, or a notice, and how far its delivery has got. */
export interface CardRecord extends Address {
  seq: number;
  requestId?: string;
  notice?: Message;
  ref?: MessageRef;
  digest?: string;
  expanded: boolean;
  version: number;
  attempts: number;
}

const targetKey = (target: Target): string => `${target.kind}:${target.id}`;

function toTarget(key: string): Target {
  return { kind: key.startsWith("user:") ? "user" : "chat", id: key.slice(key.indexOf(":") + 1) };
}

function toCard(row: Selectable<Tables["cards"]>): CardRecord {
  const { seq, channel, version, attempts } = row;
  return {
    ...{ seq, channel, version, attempts },
    target: toTarget(row.target),
    requestId: row.request_id ?? undefined,
    notice: row.notice === null ? undefined : JSON.parse(row.notice),
    ref: row.chat === null || row.message_id === null ? undefined : { chat: row.chat, id: row.message_id },
    digest: row.digest ?? undefined,
    expanded: row.expanded === 1,
  };
}

// Written out, not bound, so that the partial index applies.
const IS_DUE = sql<boolean>`due = 1`;

/** No card is postponed for longer, so a time further ahead means that the clock has been set back. */
const MAX_CARD_DELAY_MS = MINUTE;

/** The same for a card that is held back. */
const MAX_HOLD_MS = HOUR;

export class CardRecords {
  constructor(private readonly db: Database) {}

  /** Queues a request's card, or a notice. */
  async add(
    addresses: readonly Address[],
    content: { requestId?: string; notice?: Message; heldUntil?: number },
  ): Promise<void> {
    const { requestId, notice, heldUntil = 0 } = content;
    const shared = { request_id: requestId, notice: notice && JSON.stringify(notice), held_until: heldUntil };
    for (const some of inChunks(addresses)) {
      const rows = some.map(({ channel, target }) => ({ ...shared, channel, target: targetKey(target) }));
      await this.db.insertInto("cards").values(rows).execute();
    }
  }

  /** Records a copy whose posting seemed to fail, now that somebody has pressed it. */
  async adopt({ channel, target }: Address, requestId: string, ref: MessageRef, outdated: boolean): Promise<void> {
    const row = { request_id: requestId, channel, target: targetKey(target), chat: ref.chat, message_id: ref.id };
    await this.db
      .insertInto("cards")
      .values({ ...row, due: Number(outdated) })
      .execute();
  }

  /** Every copy of the request's card is out of date. */
  async touch(requestId: string): Promise<void> {
    const update = this.db.updateTable("cards").set({ due: 1, version: sql`version + 1` });
    await update.where("request_id", "=", requestId).execute();
  }

  /** Stops holding the request's card back. */
  async release(requestId: string): Promise<void> {
    const update = this.db.updateTable("cards").set({ held_until: 0 });
    await update.where("request_id", "=", requestId).where("held_until", ">", 0).execute();
  }

  async expand(seq: number): Promise<void> {
    await this.db
      .updateTable("cards")
      .set({ expanded: 1, due: 1, version: sql`version + 1` })
      .where("seq", "=", seq)
      .execute();
  }

  /** New messages come before edits. */
  async next({ channel, target }: Address, now: number): Promise<CardRecord | undefined> {
    const row = await this.db
      .selectFrom("cards")
      .selectAll()
      .where("channel", "=", channel)
      .where("target", "=", targetKey(target))
      .where(IS_DUE)
      .where((eb) => eb("not_before", "<=", now).or("not_before", ">", now + MAX_CARD_DELAY_MS))
      .where((eb) => eb("held_until", "<=", now).or("held_until", ">", now + MAX_HOLD_MS))
      .orderBy(sql`message_id is not null`)
      .orderBy("seq")
      .limit(1)
      .executeTakeFirst();
    return row && toCard(row);
  }

  /** The card stays due if it changed while it was being sent. */
  async shown(card: CardRecord, ref: MessageRef, digest: string): Promise<void> {
    const due = sql<number>`case when version = ${card.version} then 0 else 1 end`;
    const update = this.db
      .updateTable("cards")
      .set({ chat: ref.chat, message_id: ref.id, digest, attempts: 0, not_before: 0, due });
    await update.where("seq", "=", card.seq).execute();
  }

  async postpone(card: CardRecord, until: number): Promise<void> {
    const update = this.db.updateTable("cards").set({ attempts: card.attempts + 1, not_before: until });
    await update.where("seq", "=", card.seq).execute();
  }

  async drop(seq: number): Promise<void> {
    await this.db.deleteFrom("cards").where("seq", "=", seq).execute();
  }

  async at(channel: string, ref: MessageRef): Promise<CardRecord | undefined> {
    const query = this.db.selectFrom("cards").selectAll().where("channel", "=", channel);
    const row = await query.where("chat", "=", ref.chat).where("message_id", "=", ref.id).executeTakeFirst();
    return row && toCard(row);
  }

  /** Where there are posted cards to edit, now or once they are settled. */
  async addresses(): Promise<Address[]> {
    const pending = this.db.selectFrom("requests").select("id").where("status", "=", "pending");
    const posted = this.db.selectFrom("cards").select(["channel", "target"]).where("message_id", "is not", null);
    const rows = await posted
      .where(IS_DUE)
      .union(posted.where("request_id", "in", pending))
      .execute();
    return rows.map(({ channel, target }) => ({ channel, target: toTarget(target) }));
  }

  async ofPending(): Promise<CardRecord[]> {
    const pending = this.db.selectFrom("requests").select("id").where("status", "=", "pending");
    return (await this.db.selectFrom("cards").selectAll().where("request_id", "in", pending).execute()).map(toCard);
  }
}
