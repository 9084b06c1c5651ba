// What a typed message answers.
import { MINUTE } from "../base/duration.js";
import type { CardRecord } from "../ledger/card-row.js";
import type { Records } from "../ledger/ledger.js";
import type { Actor } from "../model/actor.js";
import type { MessageRef, TypedText } from "../model/channel.js";
import type { Request } from "../model/request.js";
import type { SessionName } from "../model/session.js";
import type { Connection } from "./connection.js";

/** For this long, somebody may still be typing an answer to a card that has been settled. */
const STILL_TYPING_MS = 2 * MINUTE;

export interface RepliedTo {
  /** The request whose own card, or whose Details, it is. */
  request?: Request;
  /** What the card shows, alone or in a group. */
  shown: Request[];
  session?: SessionName;
  /** It is a thread of several messages, and any of them may be meant. */
  isVague?: boolean;
}

/** An answer can overtake the record of the post that it answers. */
export async function cardAt(read: Records, connection: Connection, ref: MessageRef): Promise<CardRecord | undefined> {
  const find = (): Promise<CardRecord | undefined> => read.cards.at(connection.name, ref);
  const sending = connection.callsEnded(ref.chat);
  return (await find()) ?? sending.then(find);
}

export async function findRepliedTo(read: Records, connection: Connection, event: TypedText): Promise<RepliedTo> {
  if (!event.replyTo) return { shown: [] };
  const [channel, ref] = [connection.name, { chat: event.chat, id: event.replyTo }];
  if (event.inThread) await connection.callsEnded(ref.chat);
  const card = await cardAt(read, connection, ref);
  const id = card ? card.requestId : await read.messages.requestAt(channel, ref);
  const request = id ? await read.requests.get(id) : undefined;
  const members = card?.groupId ? (await read.groups.get(card.groupId)).members : [];
  const shown = request ? [request] : members.map((member) => member.request);
  const session = await read.messages.sessionAt(channel, ref);
  const isVague = event.inThread && session && (await read.messages.hasThread(channel, ref, session));
  return isVague ? { shown, session, isVague } : { request, shown, session };
}

/**
 * The request that a "yes" or a "no" was most likely meant for, though it was settled without this person. The agent
 * would read that word as permission for what a colleague has just denied. Once its turn has ended, the word is for it.
 */
export async function settledMeanwhile(
  read: Records,
  { shown, session }: RepliedTo,
  person: Actor,
  now: number,
): Promise<Request | undefined> {
  const [latest] = shown.toSorted((a, b) => (b.outcome?.at ?? 0) - (a.outcome?.at ?? 0));
  if (!latest?.outcome) return undefined;
  const { at, cause } = latest.outcome;
  if (cause.kind === "approver" && cause.by.via === person.via && cause.by.id === person.id) return undefined;
  const finishedAt = (session && (await read.sessions.get(session))?.finished_at) ?? 0;
  return now - at < STILL_TYPING_MS || finishedAt < at ? latest : undefined;
}
