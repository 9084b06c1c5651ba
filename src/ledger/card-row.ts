import type { Selectable } from "kysely";
import type { Address, ChatTarget, MessageRef } from "../model/channel.js";
import type { Message } from "../model/message.js";
import type { SessionName } from "../model/session.js";
import type { Tables } from "./tables.js";

/** One copy of a card, or a notice, and how far its delivery has got. */
export interface CardRecord extends Address {
  seq: number;
  requestId?: string;
  groupId?: string;
  notice?: Message;
  /** The session that a notice is about. */
  about?: SessionName;
  /** The reply whose receipt it is. */
  replyId?: string;
  /** For an answer to typed text: the message that it goes under, or empty if it goes in the chat itself. */
  under?: string;
  ref?: MessageRef;
  digest?: string;
  expanded: boolean;
  version: number;
  attempts: number;
}

export const targetKey = (target: ChatTarget): string => `${target.kind}:${target.id}`;

export function toTarget(key: string): ChatTarget {
  return { kind: key.startsWith("user:") ? "user" : "chat", id: key.slice(key.indexOf(":") + 1) };
}

export function toCard(row: Selectable<Tables["cards"]>): CardRecord {
  const { seq, channel, version, attempts } = row;
  return {
    seq,
    channel,
    version,
    attempts,
    target: toTarget(row.target),
    requestId: row.request_id ?? undefined,
    groupId: row.group_id ?? undefined,
    notice: row.notice === null ? undefined : JSON.parse(row.notice),
    about: row.about === null ? undefined : JSON.parse(row.about),
    replyId: row.reply_id ?? undefined,
    under: row.under ?? undefined,
    ref: row.chat === null || row.message_id === null ? undefined : { chat: row.chat, id: row.message_id },
    digest: row.digest ?? undefined,
    expanded: row.expanded === 1,
  };
}
