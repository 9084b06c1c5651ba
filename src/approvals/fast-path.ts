import { setImmediate as nextTurn } from "node:timers/promises";
import type { Answer } from "../client/protocol.js";
import type { Context } from "../judge/evaluate.js";
import { remembering } from "../judge/remembering-host.js";
import type { Snapshot } from "../store/store.js";
import { callConflict, verdictEntry } from "./admit.js";
import { verdictAnswer } from "./answers.js";
import type { Services } from "./batch.js";
import type { Caller } from "./caller.js";
import { judge } from "./judge.js";
import { giveWay, TimeSlice } from "./time-slice.js";

const RECENT_CALLS = 2000;

/** The policy and the disk at one moment, and how long posts may be judged by them. */
interface Look {
  snapshot: Snapshot;
  context: Context;
  slice: TimeSlice;
}

/** Answers what the policy alone can answer, without the queue or the ledger. */
export class FastPath {
  /** At least every key and call that the ledger would answer for. Those take the queue. */
  inLedger = new Set<string>();
  /** Calls that a verdict answered are kept only here, to catch a callId that is used twice. */
  private calls = new Map<string, { key: string; until: number }>();
  private olderCalls = this.calls;
  private stopped = false;
  private nextLook: Promise<Look> | undefined;
  /** Ends when every post that found its slice over has been judged. */
  private backlog: Promise<unknown> = Promise.resolve();
  private backlogSlice: TimeSlice | undefined;

  constructor(private readonly services: Services) {}

  /** Undefined if it needs the queue. */
  async answer(caller: Caller): Promise<Answer | undefined> {
    const look = await this.sharedLook();
    if (!look.slice.isOver) return this.answerBy(look, caller);
    const answer = this.backlog.then(() => this.answerLate(caller));
    this.backlog = answer.catch(() => undefined);
    return answer;
  }

  /** Posts that arrive meanwhile go first, so that a burst of costly commands holds up only itself. */
  private async answerLate(caller: Caller): Promise<Answer | undefined> {
    if (!this.backlogSlice || this.backlogSlice.isOver) {
      await giveWay();
      this.backlogSlice = new TimeSlice();
    }
    return this.answerBy(this.look(), caller);
  }

  private answerBy({ snapshot, context }: Look, { key, call, subject }: Caller): Answer | undefined {
    if (this.stopped) return undefined;
    const { now } = context;
    const recent = call === undefined ? undefined : (this.calls.get(call) ?? this.olderCalls.get(call));
    if (recent && recent.key !== key && now < recent.until) throw callConflict();
    if (this.inLedger.has(key) || (call !== undefined && this.inLedger.has(call))) return undefined;
    const judgement = judge(snapshot, subject, context);
    if (judgement.verdict === "ask") return undefined;
    if (this.calls.size >= RECENT_CALLS) [this.olderCalls, this.calls] = [this.calls, new Map()];
    if (call !== undefined)
      this.calls.set(call, { key, until: now + this.services.routing.timeoutMs(subject.agent, false) });
    this.services.trail.add(verdictEntry(subject, judgement, now), judgement.usedRules);
    return verdictAnswer(judgement);
  }

  /** Answers nothing from here on, since its audit entry would never be written. */
  stop(): void {
    this.stopped = true;
  }

  /**
   * Reading the disk is most of a verdict's cost, so posts that arrive in one turn of the event loop share a look at
   * it. The look begins after the last of them has arrived, so none is judged on facts older than itself.
   */
  private sharedLook(): Promise<Look> {
    this.nextLook ??= nextTurn().then(() => {
      this.nextLook = undefined;
      return this.look();
    });
    return this.nextLook;
  }

  private look(): Look {
    const { store, judging, now } = this.services;
    const { host, stateDir, configFile } = judging;
    const context = { host: remembering(host), stateDir, configFile, now: now() };
    return { snapshot: store.current(), context, slice: new TimeSlice() };
  }
}
