import { setImmediate as nextTurn } from "node:timers/promises";
import type { Answer } from "../client/protocol.js";
import { type Context, evaluate } from "../policy/evaluate.js";
import type { Policy } from "../policy/policy.js";
import { remembering } from "../shell/remembering-host.js";
import { callConflict, verdictEntry } from "./admit.js";
import { verdictAnswer } from "./answers.js";
import type { Services } from "./batch.js";
import type { Caller } from "./caller.js";

const RECENT_CALLS = 2000;

/** Answers what the policy alone can answer, without the queue or the ledger. */
export class FastPath {
  /** At least every key and call that the ledger would answer for. Those take the queue. */
  inLedger = new Set<string>();
  /** Calls that a verdict answered are kept only here, to catch a callId that is used twice. */
  private calls = new Map<string, { key: string; until: number }>();
  private olderCalls = this.calls;
  private stopped = false;
  private nextLook: Promise<{ policy: Policy; context: Context }> | undefined;

  constructor(private readonly services: Services) {}

  /** Undefined if it needs the queue. */
  async answer({ key, call, subject }: Caller): Promise<Answer | undefined> {
    const { policy, context } = await this.look();
    if (this.stopped) return undefined;
    const { now } = context;
    const recent = call === undefined ? undefined : (this.calls.get(call) ?? this.olderCalls.get(call));
    if (recent && recent.key !== key && now < recent.until) throw callConflict();
    if (this.inLedger.has(key) || (call !== undefined && this.inLedger.has(call))) return undefined;
    const judgement = evaluate(policy, subject, context);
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
  private look(): Promise<{ policy: Policy; context: Context }> {
    this.nextLook ??= nextTurn().then(() => {
      this.nextLook = undefined;
      const { store, judging, now } = this.services;
      const { host, stateDir, configFile } = judging;
      return { policy: store.current().policy, context: { host: remembering(host), stateDir, configFile, now: now() } };
    });
    return this.nextLook;
  }
}
