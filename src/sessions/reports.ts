// Keeps track of what sessions are doing, and tells the chat when one stands still or is done.

import type { Logger } from "pino";
import { hasCode, messageOf, SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import { blockedNotice, finishedNotice, type SessionStatus } from "../cards/sessions.js";
import type { Routing } from "../config/routing.js";
import type { Ledger, Records } from "../ledger/ledger.js";
import type { SessionRecord } from "../ledger/sessions.js";
import type { Subject } from "../model/assessment.js";
import type { Message } from "../model/message.js";
import { type SessionName, sessionKey } from "../model/session.js";
import type { SessionReport } from "../protocol/sessions.js";

const TEXT_MAX_CHARS = 1000;
/** Far more than is kept is masked, since a cut could leave half a secret that no longer looks like one. */
const TEXT_MASKED_CHARS = 16_384;
const STATUS_MAX_SESSIONS = 12;

interface SessionParts {
  ledger: Pick<Ledger, "read" | "write">;
  routing: Routing;
  log: Logger;
  now(): number;
}

export class Sessions {
  /** Each machine's sessions that wait at the keyboard, so that a post can be checked against them without the ledger. */
  private readonly blocked = new Map<string | undefined, Set<string>>();

  constructor(private readonly parts: SessionParts) {}

  /** Must finish before the first post. */
  async start(): Promise<void> {
    this.noteBlocked(await this.parts.ledger.read.sessions.waiting());
  }

  /** Resolves once the report, and any notice, is on disk. */
  async report({ machine, agent, session, cwd, event, text = "" }: SessionReport & SessionName): Promise<void> {
    const { ledger, routing, now } = this.parts;
    const name = { machine, agent, session };
    const shown = event === "started" ? "" : clip(maskText(text.trim().slice(0, TEXT_MASKED_CHARS)), TEXT_MAX_CHARS);
    const record = async (records: Records): Promise<void> => {
      // Its card already says what it waits for.
      if (event === "blocked" && (await records.requests.countPending(name)) > 0) return;
      const before = await records.sessions.get(name);
      const since = now();
      const started_at = event === "started" ? since : event === "blocked" ? (before?.started_at ?? null) : null;
      const finished_at = event === "finished" ? since : (before?.finished_at ?? 0);
      const state = event === "started" ? "working" : event === "blocked" ? "waiting" : event;
      const said = { prompt: before?.prompt ?? "", last_words: before?.last_words ?? "" };
      const after: SessionRecord = { ...name, cwd, state, text: shown, since, started_at, finished_at, ...said };
      if (event === "blocked" && before?.state === "waiting" && before.text === shown) return;
      await records.sessions.save(after);
      const notice = await this.noticeFor(records, before, after);
      if (notice) await records.cards.add(routing.addresses(agent), { notice });
      if (event === "blocked" || before?.state === "waiting") {
        // Saving may also have pushed out the machine's oldest session.
        const waiting = await records.sessions.waiting({ machine });
        this.blocked.delete(machine);
        this.noteBlocked(waiting);
      }
    };
    await ledger.write(record).catch((error: unknown) => {
      // With the database away, the requester should try another hub.
      if (hasCode(error, "unavailable")) throw error;
      throw new SaysoError("ledger_failed", `could not write the ledger: ${messageOf(error)}`);
    });
  }

  /** No hook says that the keyboard has answered, but a session that posts again has gone on. Nobody waits for this. */
  notePost({ machine, agent, session = "" }: Subject): void {
    const name = { machine, agent, session };
    const wasBlocked = this.blocked.get(machine)?.delete(sessionKey(name));
    if (!wasBlocked) return;
    const { ledger, log, now } = this.parts;
    ledger
      .write(async ({ sessions }) => {
        const before = await sessions.get(name);
        if (before?.state === "waiting") await sessions.save({ ...before, state: "working", text: "", since: now() });
      })
      .catch((error: unknown) => log.error(`could not write the ledger: ${messageOf(error)}`));
  }

  private noteBlocked(names: SessionName[]): void {
    for (const name of names) {
      const keys = this.blocked.get(name.machine) ?? new Set<string>();
      this.blocked.set(name.machine, keys.add(sessionKey(name)));
    }
  }

  private async noticeFor(
    records: Records,
    before: SessionRecord | undefined,
    after: SessionRecord,
  ): Promise<Message | undefined> {
    if (after.state === "waiting") return blockedNotice(await withOwner(records, after));
    const { finished, finishedAfterMs, lastWordsChars, channels } = this.parts.routing.notices();
    if (after.state !== "finished" || !finished) return undefined;
    const startedAt = before?.started_at ?? undefined;
    const tookMs = startedAt === undefined ? undefined : after.since - startedAt;
    const wasLong = tookMs !== undefined && tookMs >= finishedAfterMs;
    const turnBegan = startedAt ?? (before?.finished_at ?? 0) + 1;
    const isNews = wasLong || (await records.sessions.wasAnsweredVia(channels, after, turnBegan));
    return isNews ? finishedNotice(await withOwner(records, after), tookMs, lastWordsChars) : undefined;
  }
}

async function withOwner({ machines }: Records, session: SessionStatus): Promise<SessionStatus> {
  if (session.machine === undefined) return session;
  return { ...session, owner: (await machines.list()).find(({ name }) => name === session.machine)?.owner };
}

/** The first few of the sessions that `visible` lets through: those that wait, and then the latest. */
export async function listSessions(
  records: Records,
  visible: <T extends SessionName>(items: T[]) => Promise<T[]>,
): Promise<{ shown: SessionStatus[]; total: number }> {
  const { sessions, requests } = records;
  const asking = await visible(await sessions.oldestPending());
  const askingKeys = new Set(asking.map(sessionKey));
  const others = (await visible(await sessions.list())).filter((each) => !askingKeys.has(sessionKey(each)));
  const pending = await requests.pendingAmong(asking.slice(0, STATUS_MAX_SESSIONS).map(({ id }) => id));
  const withCards = pending.map(({ id, machine, agent, session = "", cwd, command, createdAt }): SessionStatus => {
    return { machine, agent, session, cwd, state: "waiting", text: command, since: createdAt, requestId: id };
  });
  const waitingFirst = others.toSorted((a, b) => Number(b.state === "waiting") - Number(a.state === "waiting"));
  const first = [...withCards];
  for (const name of waitingFirst.slice(0, STATUS_MAX_SESSIONS - withCards.length)) {
    const record = await sessions.get(name);
    if (record) first.push(record);
  }
  return {
    shown: await Promise.all(first.map((each) => withOwner(records, each))),
    total: asking.length + others.length,
  };
}
