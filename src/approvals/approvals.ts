import { EventEmitter } from "node:events";
import { codeOf, messageOf, SaysoError } from "../client/error.js";
import type { Answer, CommandResult } from "../client/protocol.js";
import { evaluate } from "../policy/evaluate.js";
import { admit, callConflict, verdictEntry } from "./admit.js";
import { verdictAnswer } from "./answers.js";
import type { Services } from "./batch.js";
import type { Caller } from "./caller.js";
import { undoableGrants } from "./decisions.js";
import { abandonJob, type Decided, decideJob, resultJob, revokeJob, withdrawJob } from "./jobs.js";
import { DecisionQueue } from "./queue.js";
import type { Actor, Decision, Request, Status } from "./request.js";
import { Waiter, Waiters } from "./waiters.js";

const RECENT_CALLS = 2000;

/** The way in to a request's life, for the APIs and the chats. Emits `change` after each batch. */
export class Approvals extends EventEmitter<{ change: [] }> {
  readonly queue: DecisionQueue;
  /** Raw text was deleted, and the ledger's log has not been emptied since. */
  needsScrub = false;
  private readonly waiters = new Waiters();
  /** At least every key and call that the ledger would answer for, so that any other post can skip the queue. */
  private inLedger = new Set<string>();
  /** Calls that a verdict answered are kept only here, to catch a callId that is used twice. */
  private readonly recentCalls = new Map<string, { key: string; until: number }>();

  constructor(readonly services: Services) {
    super();
    this.setMaxListeners(0);
    this.queue = new DecisionQueue(services, this.waiters, (batch) => {
      this.needsScrub ||= batch.forgotSecret;
      this.emit("change");
    });
  }

  /** Must finish once before the first post. Later calls only forget what has closed. */
  reindex(): Promise<void> {
    return this.queue.push({
      run: async ({ records }) => {
        this.inLedger = new Set([...(await records.requests.openKeys()), ...(await records.calls.names())]);
      },
    });
  }

  /** The answer if the policy alone gives it, touching neither the queue nor the disk. Otherwise use `post`. */
  answerNow(caller: Caller): Answer | undefined {
    const { store, judging, routing } = this.services;
    const { key, call, subject } = caller;
    const now = this.services.now();
    const recent = call === undefined ? undefined : this.recentCalls.get(call);
    if (recent && recent.key !== key && now < recent.until) throw callConflict();
    if (this.inLedger.has(key) || (call !== undefined && this.inLedger.has(call))) return undefined;
    const judgement = evaluate(store.current().policy, subject, { ...judging, now });
    if (judgement.verdict === "ask") return undefined;
    if (call !== undefined) {
      if (this.recentCalls.size >= RECENT_CALLS) this.recentCalls.delete(this.recentCalls.keys().next().value ?? "");
      this.recentCalls.set(call, { key, until: now + routing.timeoutMs(subject.agent, false) });
    }
    this.services.trail.add(verdictEntry(subject, judgement, now), judgement.usedRules);
    return verdictAnswer(judgement);
  }

  /** `gone` tells that the caller has hung up, so that nothing is collected for it. */
  async post(caller: Caller, waitMs: number, gone: AbortSignal): Promise<Answer> {
    const waiter = new Waiter(caller, gone);
    const known = this.inLedger.has(caller.key);
    try {
      const answer = await this.queue.push<Answer>({
        run: async (batch) => {
          if (gone.aborted) return { status: "denied", message: "The caller hung up." };
          const admitted = await admit(batch, caller);
          if (admitted.id) this.inLedger.add(caller.key).add(caller.call ?? caller.key);
          if (admitted.id && admitted.status === "pending" && waitMs > 0) this.waiters.add(admitted.id, waiter);
          return admitted;
        },
      });
      return answer.status === "pending" && waitMs > 0 ? ((await waiter.wait(waitMs)) ?? answer) : answer;
    } catch (error) {
      // Its request is safe in the ledger, so the caller should keep asking rather than give up on the decision.
      throw known && codeOf(error) === "ledger_failed" ? new SaysoError("unavailable", messageOf(error)) : error;
    } finally {
      this.waiters.remove(waiter);
    }
  }

  /** Resolves once the decision, and any grant, is on disk. */
  decide(id: string, decision: Decision, by: Actor): Promise<Decided> {
    return this.queue.push(decideJob(this.services, id, decision, by));
  }

  revoke(ruleIds: readonly string[], by: Actor): Promise<string[]> {
    return this.queue.push(revokeJob(this.services, ruleIds, by));
  }

  /** Revokes what a request's decision granted. A rule that another request has since granted anew is not its own. */
  async undo(request: Request, by: Actor): Promise<string[]> {
    const own = this.services.store.current().policy.rules.filter(({ rule }) => rule.request === request.id);
    const ids = undoableGrants(request).filter((id) => own.some((each) => each.id === id));
    return ids.length > 0 ? this.revoke(ids, by) : [];
  }

  withdraw(id: string, callId?: string): Promise<Status> {
    return this.queue.push(withdrawJob(id, callId));
  }

  report(id: string, result: CommandResult): Promise<void> {
    return this.queue.push(resultJob(id, result));
  }

  abandon(id: string, process: string): Promise<void> {
    return this.queue.push(abandonJob(id, process));
  }

  /** Finishes what is queued, and tells every waiter that its request is still pending. */
  async stop(): Promise<void> {
    await this.queue.stop();
    this.waiters.dismissAll();
    await this.services.trail.flush();
  }
}
