// What each session is doing now, alike for a chat, the CLI and the console.
import type { Approvals } from "../approvals/approvals.js";
import { DAY, MINUTE } from "../base/duration.js";
import { ciJobOf } from "../client/ci-session.js";
import type { Ledger } from "../ledger/ledger.js";
import { runNamed } from "../model/ci-run.js";
import { handleOf, type SessionName, type SessionStatus, sessionKey } from "../model/session.js";
import type { SessionState } from "../protocol/sessions.js";
import { type Activity, shownStep } from "./activity.js";
import type { Replies } from "./replies.js";

/** A session that is killed reports nothing, so only its silence shows that it is gone. */
const LISTED_FOR_MS = DAY;
/** The same for a requester that never says when its turns begin and end. */
const UNREPORTED_FOR_MS = 15 * MINUTE;
/** Nothing says when a CI job ends, and each job is a new session, so finished ones would soon fill the list. */
const CI_JOB_FOR_MS = MINUTE;

const unreportedForMs = ({ machine, session }: SessionName): number =>
  ciJobOf(session) !== undefined || runNamed(machine) ? CI_JOB_FOR_MS : UNREPORTED_FOR_MS;

/** A session, with what is known of it without reading its texts. */
export interface KnownSession extends SessionName {
  state: SessionState;
  /** When it last reported or posted. */
  heardAt: number;
  /** The oldest request that it waits for. */
  requestId?: string;
  /** It has neither quit nor long been silent, or else a request, a pause or a reply waits on it. */
  isLive: boolean;
}

interface ListingParts {
  ledger: Pick<Ledger, "read">;
  holds: Pick<Approvals["holds"], "list" | "on">;
  replies: Pick<Replies, "onTheirWayTo">;
  activity: Activity;
  now(): number;
}

export class SessionListing {
  constructor(private readonly parts: ListingParts) {}

  /** Every session that has reported, posted or been held: those that wait, those at work, and then the latest. */
  async all(): Promise<KnownSession[]> {
    const { ledger, holds, replies, activity, now } = this.parts;
    const known = new Map<string, KnownSession>();
    const put = ({ machine, agent, session }: SessionName, facts: Omit<KnownSession, keyof SessionName>): void => {
      known.set(sessionKey({ machine, agent, session }), { machine, agent, session, ...facts });
    };
    for (const step of activity.all()) {
      put(step, { state: "working", heardAt: step.at, isLive: now() - step.at < unreportedForMs(step) });
    }
    for (const { state, since, started_at, ...name } of await ledger.read.sessions.list()) {
      const heardAt = Math.max(since, activity.of(name)?.at ?? 0);
      const listedForMs = state === "working" && started_at === null ? unreportedForMs(name) : LISTED_FOR_MS;
      const isLive = (state !== "quit" && now() - heardAt < listedForMs) || replies.onTheirWayTo(name).length > 0;
      put(name, { state, heardAt, isLive });
    }
    for (const { on, kind, at } of holds.list()) {
      if (!on) continue;
      const unheard = { state: "working", heardAt: at, isLive: now() - at < LISTED_FOR_MS } as const;
      const { state, heardAt, isLive } = known.get(sessionKey(on)) ?? unheard;
      put(on, { state, heardAt, isLive: isLive || (kind === "pause" && state !== "quit") });
    }
    for (const { id, ...name } of await ledger.read.sessions.oldestPending()) {
      put(name, { state: "waiting", heardAt: known.get(sessionKey(name))?.heardAt ?? 0, isLive: true, requestId: id });
    }
    const rank = ({ isLive, requestId, state }: KnownSession): number =>
      !isLive ? 4 : requestId ? 0 : state === "waiting" ? 1 : state === "working" ? 2 : 3;
    return [...known.values()].sort((a, b) => rank(a) - rank(b) || b.heardAt - a.heardAt);
  }

  /** All that is known of some of them. Every text is masked. */
  async describe(sessions: readonly KnownSession[]): Promise<SessionStatus[]> {
    const { ledger, holds, replies, activity } = this.parts;
    const { read } = ledger;
    const owners = new Map((await read.machines.list()).map(({ name, owner }) => [name, owner]));
    const described: SessionStatus[] = [];
    for (const { machine, agent, session, state, heardAt, requestId } of sessions) {
      const name = { machine, agent, session };
      const record = await read.sessions.get(name);
      const request = requestId ? await read.requests.get(requestId) : undefined;
      const step = activity.of(name);
      const isStepOfThisTurn = step && state === "working" && step.at >= (record?.started_at ?? 0);
      described.push({
        ...name,
        handle: handleOf(name),
        owner: machine === undefined ? undefined : owners.get(machine),
        cwd: request?.cwd ?? record?.cwd ?? step?.cwd,
        state,
        since: request?.createdAt ?? record?.since ?? step?.stretchBegan ?? heardAt,
        requestId,
        text: request?.command ?? record?.text ?? "",
        step: isStepOfThisTurn ? shownStep(step) : undefined,
        prompt: record?.prompt ?? "",
        lastWords: record?.last_words ?? "",
        hold: holds.on(name),
        repliesWaiting: replies.onTheirWayTo(name).length,
      });
    }
    return described;
  }
}
