// Whether the end of a turn is news. Most are not: somebody at the keyboard has seen it.
import { endsWithQuestion } from "../cards/last-words.js";
import { endingNotice, type PlacedSession, type TurnEnding } from "../cards/sessions.js";
import type { Routing } from "../config/routing.js";
import type { Records } from "../ledger/ledger.js";
import type { SessionRecord } from "../ledger/sessions.js";
import type { Request } from "../model/request.js";
import type { SessionReport } from "../protocol/sessions.js";

export interface EndedTurn extends Pick<SessionReport, "changes" | "reachable"> {
  before?: SessionRecord;
  after: SessionRecord;
  /** Masked, and longer than what the record keeps. */
  text: string;
  /** A reply waits, with which the session is about to go on. */
  goesOn: boolean;
}

export async function withOwner({ machines }: Records, session: PlacedSession): Promise<PlacedSession> {
  return { ...session, owner: await machines.ownerOf(session.machine) };
}

/** Queues a notice, if somebody in a chat may be waiting for this. */
export async function tellEnding(records: Records, routing: Routing, turn: EndedTurn): Promise<void> {
  const { before, after } = turn;
  const { finished, finishedAfterMs, channels } = routing.notices();
  const repliers = await records.replies.markAnswered(after);
  // Whoever stopped it has had a receipt.
  if (after.state === "stopped") return;
  const startedAt = before?.started_at ?? undefined;
  if (after.state === "quit" && startedAt === undefined) return;

  const tookMs = startedAt === undefined ? undefined : after.since - startedAt;
  const sinceLastTurn = (before?.finished_at ?? 0) + 1;
  const expiredId = await records.sessions.expiredSince(after, startedAt ?? sinceLastTurn, after.since);
  const expired = expiredId ? await records.requests.get(expiredId) : undefined;
  const kind = kindOf(turn, expired);
  const wasRepliedTo = repliers.some(({ via }) => channels.includes(via));
  const wasAnswered = (): Promise<boolean> =>
    records.sessions.wasAnsweredVia(channels, after, startedAt ?? sinceLastTurn);
  const isNews = async (): Promise<boolean> => {
    if (kind === "failed" || kind === "expired" || kind === "question") return true;
    if (kind === "quit") return wasRepliedTo || wasAnswered();
    if (turn.goesOn) return false;
    return wasRepliedTo || (finished && ((tookMs ?? -1) >= finishedAfterMs || (await wasAnswered())));
  };
  if (await isNews()) await queueNotice(records, routing, after, { ...turn, kind, tookMs, expired });
}

function kindOf({ after: { state }, text }: EndedTurn, expired: Request | undefined): TurnEnding["kind"] {
  if (state === "failed" || state === "quit") return state;
  return endsWithQuestion(text) ? "question" : expired ? "expired" : "finished";
}

/** A turn that ended while its request was pending, and that nothing will resume, has no later end to tell of. */
export async function tellLateExpiry(records: Records, routing: Routing, id: string, now: number): Promise<void> {
  const expired = await records.requests.get(id);
  const record = expired && (await records.sessions.get({ ...expired, session: expired.session ?? "" }));
  if (!expired || record?.state !== "finished" || record.finished_at >= expired.expiresAt) return;
  // The expiry now counts as the turn's end, so it is told once.
  await records.sessions.save({ ...record, finished_at: Math.max(now, expired.expiresAt) });
  await queueNotice(records, routing, record, { kind: "expired", text: record.last_words, expired, reachable: false });
}

async function queueNotice(
  records: Records,
  routing: Routing,
  record: SessionRecord,
  ending: Omit<TurnEnding, "maxChars" | "takesReplies"> & Pick<SessionReport, "reachable">,
): Promise<void> {
  const session = await withOwner(records, record);
  // Another machine takes replies only from its owner. A requester that does not say needs a way to be resumed.
  const takesReplies =
    session.machine === undefined
      ? (ending.reachable ?? routing.resume(session.agent) !== undefined)
      : ending.reachable === true && session.owner !== undefined;
  const notice = endingNotice(session, { ...ending, takesReplies, maxChars: routing.notices().lastWordsChars });
  await records.cards.addReported(routing.addresses(session), notice, record);
}
