import { hash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Records } from "../ledger/ledger.js";
import { type Assessment, opensRequest } from "../model/assessment.js";
import { FactsWanted } from "../protocol/facts.js";
import type { Answer } from "../protocol/posts.js";
import { callConflict, verdictAnswer, verdictEntry } from "./answers.js";
import type { Services } from "./batch.js";
import type { Holds } from "./holds.js";
import type { Requester } from "./requesters.js";
import { giveWay, TimeSlice } from "./time-slice.js";

const RECENT_CALLS = 2000;

/** Kept in place of a call's name, which can be longer than a kilobyte. */
const digestOf = (call: string): string => hash("sha256", call, "base64url");

/** With no answer, the post takes the queue, and brings its assessment along if it has one. */
interface FastResult {
  answer?: Answer;
  assessment?: Assessment;
}

/** Answers what the policy alone can answer, without the queue or the ledger. */
export class FastPath {
  /** The keys and calls that must take the queue, since the ledger may answer for them. Some may have closed since. */
  private inLedger = new Set<string>();
  /** Calls that a verdict answered are kept only here, to catch a callId that is used twice. */
  private calls = new Map<string, { key: string; until: number }>();
  private olderCalls = this.calls;
  private readonly leftToAgents = new Set<string>();
  private stopped = false;
  private nextSlice: Promise<TimeSlice> | undefined;
  /** Ends when every post that found its slice over has been judged. */
  private backlog: Promise<unknown> = Promise.resolve();
  private backlogSlice: TimeSlice | undefined;

  constructor(
    private readonly services: Omit<Services, "ledger" | "log">,
    private readonly holds: Pick<Holds, "on">,
  ) {}

  async answer(requester: Requester): Promise<FastResult> {
    const slice = await this.sliceOfThisTurn();
    if (!slice.isOver) return this.answerNow(requester);
    const result = this.backlog.then(() => this.answerLate(requester));
    this.backlog = result.catch(() => undefined);
    return result;
  }

  /** Whether the ledger may hold an open request that the post is about. */
  hasRequestOf({ key, formerKey = key }: Requester): boolean {
    return this.inLedger.has(key) || this.inLedger.has(formerKey);
  }

  noteInLedger(key: string, call: string | undefined): void {
    this.inLedger.add(key);
    if (call !== undefined) this.inLedger.add(digestOf(call));
  }

  /** Learns what is open in the ledger, and forgets what has closed. */
  async reindex({ requests, calls }: Records): Promise<void> {
    this.inLedger = new Set([...(await requests.openKeys()), ...(await calls.names()).map(digestOf)]);
  }

  /** Answers nothing from here on, since its audit entry would never be written. */
  stop(): void {
    this.stopped = true;
  }

  /** Posts that arrive meanwhile go first, so that a burst of costly commands holds up only itself. */
  private async answerLate(requester: Requester): Promise<FastResult> {
    if (!this.backlogSlice || this.backlogSlice.isOver) {
      await giveWay();
      await this.services.store.refresh?.();
      this.backlogSlice = new TimeSlice();
    }
    return this.answerNow(requester);
  }

  private answerNow(requester: Requester): FastResult {
    const { store, judge } = this.services;
    const now = this.services.now();
    const { key, call, subject } = requester;
    if (this.stopped || this.holds.on(subject)) return {};
    const recent = call === undefined ? undefined : (this.calls.get(call) ?? this.olderCalls.get(call));
    if (recent && recent.key !== key && now < recent.until) throw callConflict();
    if (call !== undefined && this.inLedger.has(digestOf(call))) return {};
    const isKnown = this.hasRequestOf(requester);
    if (isKnown && !subject.screen) return {};
    const assessment = judge.assess(subject, store.current(), now, "on-ask");
    if (assessment.wanted) throw new FactsWanted(assessment.wanted);
    // What passes a screen has not been decided, so it leaves no record and collects nothing.
    if (assessment.verdict === "pass") return { answer: verdictAnswer(assessment) };
    if (isKnown || opensRequest(assessment)) return { assessment };
    if (call !== undefined) this.rememberCall(call, key, now + this.services.routing.timeoutMs(subject.agent, false));
    if (!assessment.observed || !this.isEcho(requester))
      this.services.auditBuffer.add(verdictEntry(requester, assessment, now), assessment.usedRules);
    return { answer: verdictAnswer(assessment) };
  }

  /** What is left to an agent comes back when the agent opens its own dialog for it. The two would have been one card. */
  private isEcho({ key, subject }: Requester): boolean {
    if (subject.prompted) return this.leftToAgents.delete(key);
    if (this.leftToAgents.size >= RECENT_CALLS) this.leftToAgents.clear();
    this.leftToAgents.add(key);
    return false;
  }

  private rememberCall(call: string, key: string, until: number): void {
    if (this.calls.size >= RECENT_CALLS) {
      this.olderCalls = this.calls;
      this.calls = new Map();
    }
    this.calls.set(call, { key, until });
  }

  /**
   * Posts that arrive in one turn of the event loop share a slice of time, and one read of a database's policy. That read
   * begins after the last of them has arrived, and also shows that the daemon is still the active one.
   */
  private sliceOfThisTurn(): Promise<TimeSlice> {
    this.nextSlice ??= nextTurn().then(async () => {
      this.nextSlice = undefined;
      await this.services.store.refresh?.();
      return new TimeSlice();
    });
    return this.nextSlice;
  }
}
