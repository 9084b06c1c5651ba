// Which session a command is for. It is never guessed.
import { DAY } from "../base/duration.js";
import { looksLikeSession, type SteeringAction } from "../cards/steering-grammar.js";
import type { Actor } from "../model/actor.js";
import { type SessionName, sessionKey, sharedSession } from "../model/session.js";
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

/** The sessions that a command without one could mean, the likeliest first. `visible` keeps those that count here. */
export async function liveSessions(
  { steering, ledger, now }: ChatParts,
  action: SteeringAction,
  person: Actor,
  visible: (names: SessionName[]) => Promise<SessionName[]>,
): Promise<SessionName[]> {
  const held = steering.holds.list().flatMap(({ on }) => on ?? []);
  if (action === "continue") return visible(held);
  const { sessions } = ledger.read;
  // An agent that is killed reports nothing, so only its silence shows that it is gone.
  const recent = (await sessions.list()).filter(({ state, since }) => state !== "quit" && now() - since < DAY);
  const busy = [
    ...(await sessions.oldestPending()),
    ...recent.filter(({ state }) => state === "working" || state === "waiting"),
  ];
  const distinct = (names: SessionName[]): Promise<SessionName[]> =>
    visible([
      ...new Map(
        names.map(({ machine, agent, session }) => [
          sessionKey({ machine, agent, session }),
          { machine, agent, session },
        ]),
      ).values(),
    ]);
  const all = await distinct([...busy, ...recent]);
  if (action === "say")
    return steering.ownedBy(
      person,
      all.filter(({ session }) => session !== ""),
    );
  if (action === "diff") return all;
  const running = await distinct(busy);
  return running.length > 0 ? running : all;
}
