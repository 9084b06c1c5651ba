// Keeps track of what sessions are doing, and tells the chat when one stands still or is done.

import type { Logger } from "pino";
import type { Approvals } from "../approvals/approvals.js";
import { DAY, SECOND } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import { endOf } from "../cards/last-words.js";
import { blockedNotice, pausedNotice } from "../cards/sessions.js";
import type { Routing } from "../config/routing.js";
import type { Ledger, Records } from "../ledger/ledger.js";
import { ledgerFailure } from "../ledger/ledger-failure.js";
import type { SessionRecord } from "../ledger/sessions.js";
import type { Subject } from "../model/assessment.js";
import { poolOf } from "../model/ci-run.js";
import { type Hold, type SessionName, sessionKey } from "../model/session.js";
import { keptOfReport, type SessionReport, type SessionState } from "../protocol/sessions.js";
import { Activity } from "./activity.js";
import { tellEnding, tellLateExpiry, withOwner } from "./endings.js";
import type { Replies } from "./replies.js";

const TEXT_MAX_CHARS = 1000;
const CUT_SHORT = "The run ended in the middle of its turn, and gave no cause.";
const UNHEARD = { state: "working", text: "", started_at: null, finished_at: 0, prompt: "", last_words: "" } as const;

type StepOrigin = Partial<Pick<Subject, "cwd" | "kind">>;
type NamedReport = SessionReport & SessionName;

interface SessionParts {
  ledger: Pick<Ledger, "read" | "write">;
  holds: Pick<Approvals["holds"], "on">;
  replies: Pick<Replies, "canTake">;
  routing: Routing;
  log: Logger;
  now(): number;
}

export class Sessions {
  readonly activity = new Activity();
  /** Each machine's sessions that wait at the keyboard, so that a post can be checked against them without the ledger. */
  private readonly blocked = new Map<string | undefined, Set<string>>();
  private nextExpiryCheck = 0;

  constructor(private readonly parts: SessionParts) {}

  /** Must finish before the first post. */
  async start(): Promise<void> {
    this.noteBlocked(await this.parts.ledger.read.sessions.waiting());
  }

  /** Resolves once the report, and any notice, is on disk. */
  async report(report: NamedReport): Promise<void> {
    const text = maskText(keptOfReport(report)?.trim() ?? "");
    try {
      await this.parts.ledger.write((records) => this.record(records, report, text));
    } catch (error) {
      throw ledgerFailure(error);
    }
  }

  private async record(records: Records, report: NamedReport, text: string): Promise<void> {
    const { routing, replies, now } = this.parts;
    const { machine, agent, session, cwd, event } = report;
    const name = { machine, agent, session };
    const before = await records.sessions.get(name);
    const known: SessionRecord = { ...UNHEARD, ...before, ...name, cwd, since: now() };
    const opening = clip(text, TEXT_MAX_CHARS);
    if (event === "said") {
      return records.sessions.save({ ...(before ?? known), last_words: endOf(text, TEXT_MAX_CHARS) });
    }
    if (event === "started") {
      const prompt = report.byPerson === false ? known.prompt : opening;
      await records.sessions.save({ ...known, state: "working", text: "", started_at: known.since, prompt });
    } else if (event === "blocked") {
      // Its card already says what it waits for.
      if ((await records.requests.countPending(name)) > 0) return;
      if (before?.state === "waiting" && before.text === opening) return;
      await records.sessions.save({ ...known, state: "waiting", text: opening });
      const owned = await withOwner(records, known);
      await records.cards.addReported(routing.addresses(owned), blockedNotice(owned, opening), name);
    } else {
      const state = await this.stateAfter(records, event, known, text);
      if (!state) return;
      const told = state === "failed" && event === "ended" ? text || CUT_SHORT : text;
      const after = afterTurn(known, state, event, told);
      await records.sessions.save(after);
      const goesOn = report.reachable !== false && replies.canTake(name);
      await tellEnding(records, routing, { ...report, before, after, text: told, goesOn });
    }
    if (event === "blocked" || before?.state === "waiting") await this.rereadBlocked(records, machine);
  }

  /** All of the machine's sessions are read, since saving one may have pushed out the oldest. */
  private async rereadBlocked({ sessions }: Records, machine: string | undefined): Promise<void> {
    const waiting = await sessions.waiting({ machine });
    this.blocked.delete(poolOf(machine));
    this.noteBlocked(waiting);
  }

  /** The state in which the end of a turn leaves the session. Undefined if the report only repeats what is known. */
  private async stateAfter(
    { requests, continuations }: Records,
    event: "finished" | "failed" | "stopped" | "quit" | "ended",
    session: SessionRecord,
    text: string,
  ): Promise<SessionState | undefined> {
    if (event === "quit") return event;
    if (event === "ended" && session.started_at === null) return undefined;
    // An agent that has no way to be stopped is refused until it ends the turn by itself.
    if (this.parts.holds.on(session)?.kind === "stop") return "stopped";
    if (event === "failed" && session.state === "failed") return undefined;
    if (event !== "ended") return event;
    if (text !== "") return "failed";
    // A run that parks ends without a word, and so does one that has already said what it waits for.
    const isParked = (await requests.countPending(session)) > 0 || (await continuations.dueTo(session)).length > 0;
    if (isParked || session.state === "waiting") return undefined;
    return "failed";
  }

  /** Tells of the expiries that have left an agent stopped. */
  async tick(): Promise<void> {
    const { ledger, routing, now } = this.parts;
    if (performance.now() < this.nextExpiryCheck) return;
    this.nextExpiryCheck = performance.now() + SECOND;
    for (const id of await ledger.read.sessions.expiredAfterTheirTurn(now() - DAY)) {
      await ledger.write((records) => tellLateExpiry(records, routing, id, now()));
    }
  }

  /** Notes that the session is at work. The post does not wait for the ledger. */
  notePost(subject: Subject): void {
    const { machine, agent, session = "", cwd, kind } = subject;
    const name = { machine, agent, session };
    const { now } = this.parts;
    this.activity.note(subject, now());
    this.noteStep(name, { cwd, kind });

    // No hook says that the keyboard has answered, but a session that posts again has gone on.
    if (!this.blocked.get(poolOf(machine))?.delete(sessionKey(name))) return;
    this.inBackground(async ({ sessions }) => {
      const before = await sessions.get(name);
      if (before?.state === "waiting") await sessions.save({ ...before, state: "working", text: "", since: now() });
    });
  }

  /** Has the chat told of a step that meets the pause of everything, even a step that needs no verdict. */
  noteStep(name: SessionName, origin: StepOrigin = {}): void {
    const hold = this.parts.holds.on(name);
    if (hold && !hold.on) this.inBackground((records) => this.tellOfPause(records, name, hold, origin));
  }

  /** Whoever paused everything meant those that were at work, and may have forgotten it by the time that another comes. */
  private async tellOfPause(
    records: Records,
    name: SessionName,
    pause: Hold,
    { cwd, kind }: StepOrigin,
  ): Promise<void> {
    const record = await records.sessions.get(name);
    const began = record?.started_at ?? this.activity.of(name)?.stretchBegan;
    const wasAtWork =
      (kind !== "cron" && began !== undefined && began <= pause.at) || (await records.requests.countPending(name)) > 0;
    if (wasAtWork || !(await records.holds.claimNotice(name, pause))) return;
    const owned = await withOwner(records, { ...name, cwd: cwd ?? record?.cwd });
    // It is about all sessions, so it joins no session's messages, and a reply to it reaches none.
    await records.cards.add(this.parts.routing.addresses(owned), { notice: pausedNotice(owned, pause) });
  }

  private inBackground(work: (records: Records) => Promise<void>): void {
    const { ledger, log } = this.parts;
    ledger.write(work).catch((error: unknown) => log.error(`could not write the ledger: ${messageOf(error)}`));
  }

  private noteBlocked(names: SessionName[]): void {
    for (const name of names) {
      const keys = this.blocked.get(poolOf(name.machine)) ?? new Set<string>();
      this.blocked.set(poolOf(name.machine), keys.add(sessionKey(name)));
    }
  }
}

/** The record of a session whose turn has ended. `text` is its error, or its last words if it has finished. */
function afterTurn(
  known: SessionRecord,
  state: SessionState,
  event: SessionReport["event"],
  text: string,
): SessionRecord {
  const ended = { ...known, state, text: "", started_at: null, finished_at: known.since };
  if (state === "failed") return { ...ended, text: clip(text, TEXT_MAX_CHARS) };
  if (event !== "finished") return ended;
  const lastWords = endOf(text, TEXT_MAX_CHARS);
  return { ...ended, text: lastWords, last_words: lastWords };
}
