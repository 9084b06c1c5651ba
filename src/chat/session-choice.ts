// Which session a command is for. It is never guessed.
import { looksLikeSession, type SteeringAction } from "../cards/steering-grammar.js";
import type { Actor } from "../model/actor.js";
import { type SessionName, sharedSession } from "../model/session.js";
import type { ChatParts } from "./parts.js";

/** The sessions that a word names, by a handle, a name or the id of one of their requests. */
export async function sessionsNamed({ steering, ledger }: ChatParts, word: string): Promise<SessionName[]> {
  const request = await ledger.read.requests.get(word.toLowerCase());
  const ofRequest = request && sharedSession([request]);
  return ofRequest ? [ofRequest] : steering.named(word);
}

/**
 * Whether the first word after `say` is its session, and not the start of its text. An ordinary word counts only if it
 * is a session's whole name, as a cron job's is, and no reply has said which session is meant.
 */
export function beginsWithSession(word: string, named: SessionName[], isReply: boolean): boolean {
  if (looksLikeSession(word)) return true;
  return named.some(({ session }) => (session === word ? !isReply : /\d/.test(word)));
}

/** The sessions that a command without one could mean. `visible` keeps those that count where it was typed. */
export async function liveSessions(
  { steering }: ChatParts,
  action: SteeringAction,
  person: Actor,
  visible: <T extends SessionName>(names: T[]) => Promise<T[]>,
): Promise<SessionName[]> {
  const listed = await visible((await steering.listing.all()).filter(({ isLive }) => isLive));
  // A stop outlasts its session, so only the list says whether its session is still of interest.
  if (action === "continue") return listed.flatMap((name) => steering.holds.on(name)?.on ?? []);
  const live = listed.filter(({ session }) => session !== "");
  const inTurn = live.filter(({ state }) => state === "working" || state === "waiting");
  const isHold = action === "pause" || action === "stop";
  const meant = action === "say" ? await steering.ownedBy(person, live) : isHold && inTurn.length > 0 ? inTurn : live;
  return meant.map(({ machine, agent, session }) => ({ machine, agent, session }));
}
