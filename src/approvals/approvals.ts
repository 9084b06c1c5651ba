import { EventEmitter } from "node:events";
import { codeOf, hasCode, messageOf, SaysoError } from "../base/error.js";
import type { Actor } from "../model/actor.js";
import type { AnswerStep } from "../model/answering.js";
import type { Assessment } from "../model/assessment.js";
import type { Choice } from "../model/decision.js";
import type { Decided, DecidedTogether, Request, Status, Undone, Voted } from "../model/request.js";
import type { SecondLook } from "../model/second-look.js";
import type { Hold, SessionName } from "../model/session.js";
import { FactsWanted } from "../protocol/facts.js";
import type { Answer, CommandResult } from "../protocol/posts.js";
import { type AssessedPost, admit, assessPost } from "./admit.js";
import { heldAnswer } from "./answers.js";
import type { Services } from "./batch.js";
import { type DeliveryReport, endDelivery } from "./continuation.js";
import { answerJob, decideJob } from "./deciding.js";
import { FastPath } from "./fast-path.js";
import { Holds, refuseHeld } from "./holds.js";
import type { Speech } from "./presence.js";
import { ASSESS_AGAIN, DecisionQueue } from "./queue.js";
import { abandonJob, resultJob, withdrawJob } from "./requester-jobs.js";
import { type Requester, Waiter, Waiters } from "./requesters.js";
import { revokeJob, undoJob } from "./revoking.js";
import { secondLook, suggestionJob } from "./second-look.js";
import { Upkeep, type UpkeepSettings } from "./upkeep.js";

/** The one way to change a request. Emits `change` after each batch. */
export class Approvals extends EventEmitter<{ change: [] }> {
  readonly holds = new Holds();
  private readonly stopping = new AbortController();
  private readonly waiters = new Waiters();
  private readonly fastPath: FastPath;
  private readonly queue: DecisionQueue;
  private readonly upkeep: Upkeep;

  constructor(
    private readonly services: Services,
    settings: UpkeepSettings,
  ) {
    super();
    this.setMaxListeners(0);
    this.fastPath = new FastPath(services, this.holds);
    this.queue = new DecisionQueue(services, this.waiters, (batch) => {
      if (batch.forgotSecret) this.upkeep.scrubSoon();
      this.emit("change");
    });
    this.upkeep = new Upkeep(services, settings, this.queue, this.holds, () => this.reindex());
  }

  /** Must finish before the first post. */
  async start(): Promise<void> {
    this.holds.load(await this.services.ledger.read.holds.list());
    await this.reindex();
  }

  /**
   * Answers a post, and holds a pending answer for as long as it asks. Nothing is collected for a requester that is
   * `gone`. A post from another machine throws `FactsWanted` until it brings all the facts that judging it takes.
   */
  async post(requester: Requester, gone: AbortSignal): Promise<Answer> {
    if (this.holds.on(requester.subject)?.kind === "pause") return this.waitOutPause(requester, gone);
    const { answer, assessment } = await this.fastPath.answer(requester);
    return answer ?? this.postToQueue(requester, gone, assessment);
  }

  /** Answers for a step that needs no verdict, so that only a pause or a stop stands in its way. */
  async step(
    name: Partial<SessionName>,
    { waitMs, onHeld }: Pick<Requester, "waitMs" | "onHeld">,
    gone: AbortSignal,
  ): Promise<Answer> {
    if (waitMs > 0 && this.holds.on(name)?.kind === "pause") {
      onHeld?.();
      await this.holds.whilePaused(name, waitMs, [gone, this.stopping.signal]);
    }
    const hold = this.holds.on(name);
    return hold ? heldAnswer(hold) : { status: "passed", message: "The session is neither paused nor stopped." };
  }

  /** With no session, everything is paused. */
  pause(name: SessionName | undefined, by: Actor): Promise<void> {
    return this.queue.push({ run: (batch) => this.holds.pause(batch, name, by) });
  }

  /** Resolves with the number of pending requests that it denied. */
  stopSession(name: SessionName, by: Actor): Promise<number> {
    return this.queue.push({ run: (batch) => this.holds.stop(batch, name, by) });
  }

  lift(name: SessionName | undefined, by: Actor): Promise<Hold | undefined> {
    return this.queue.push({ run: (batch) => this.holds.lift(batch, name, by) });
  }

  personSpoke(name: SessionName, speech: Speech): Promise<void> {
    return this.queue.push({ run: (batch) => this.holds.personSpoke(batch, name, speech) });
  }

  /** Resolves once the decision, and any grant or vote, is on disk. */
  async decide(id: string, decision: Choice, by: Actor): Promise<Decided | Voted> {
    return this.queue.push(decideJob(this.services, id, decision, by));
  }

  /** For commands that were shown together. Such a card shows no votes, so it casts none, however new the rule is. */
  async decideTogether(ids: readonly string[], name: "allow-once" | "deny", by: Actor): Promise<DecidedTogether> {
    const jobs = ids.map((id) => this.queue.push(decideJob(this.services, id, { name }, by, { mayVote: false })));
    const result: DecidedTogether = { decided: [], late: 0, needVotes: 0, failures: [] };
    for (const ending of await Promise.allSettled(jobs)) {
      if (ending.status === "rejected" && hasCode(ending.reason, "not_offered")) result.needVotes++;
      else if (ending.status === "rejected") result.failures.push(messageOf(ending.reason));
      else if ("won" in ending.value && ending.value.won) result.decided.push(ending.value.request);
      else result.late++;
    }
    return result;
  }

  /** One step in answering a question. Until the last, it resolves with a request that is still pending. */
  answer(id: string, step: AnswerStep, by: Actor): Promise<Decided | { request: Request }> {
    return this.queue.push(answerJob(id, step, by));
  }

  /** What the policy says of it today. */
  secondLook(request: Request): Promise<SecondLook> {
    return secondLook(this.services, request);
  }

  addSuggested(request: Request, digest: string, by: Actor): Promise<void> {
    return this.queue.push(suggestionJob(this.services, request, digest, by));
  }

  revoke(ruleIds: readonly string[], by: Actor): Promise<string[]> {
    return this.queue.push(revokeJob(this.services, ruleIds, by));
  }

  undo(request: Request, by: Actor): Promise<Undone> {
    return this.queue.push(undoJob(this.services, request.id, by));
  }

  withdraw(id: string, callId?: string, machine?: string): Promise<Status> {
    return this.queue.push(withdrawJob(id, callId, machine));
  }

  report(id: string, result: CommandResult, machine?: string): Promise<void> {
    return this.queue.push(resultJob(id, result, machine));
  }

  abandon(id: string, process: string): Promise<void> {
    return this.queue.push(abandonJob(id, process));
  }

  endDelivery(report: DeliveryReport): Promise<void> {
    return this.queue.push({ run: (batch) => endDelivery(batch, report) });
  }

  /** Does what the passing of time calls for. Call it several times a second. */
  tick(): Promise<void> {
    return this.upkeep.tick();
  }

  /** Finishes what is queued, and tells every waiter that its request is still pending. */
  async stop(): Promise<void> {
    this.fastPath.stop();
    await this.queue.stop();
    this.stopping.abort();
    this.waiters.dismiss();
    await this.services.auditBuffer.flush();
  }

  private async waitOutPause(requester: Requester, gone: AbortSignal): Promise<Answer> {
    const { subject } = requester;
    const held = await this.step(subject, requester, gone);
    if (held.paused) return held;
    // Another machine's facts are as old as its wait.
    if (subject.machine !== undefined) throw new FactsWanted([]);
    return this.post({ ...requester, waitMs: 0 }, gone);
  }

  private async postToQueue(requester: Requester, gone: AbortSignal, first?: Assessment): Promise<Answer> {
    const { waitMs } = requester;
    const waiter = new Waiter(requester, gone);
    const wasInLedger = this.fastPath.hasRequestOf(requester);
    try {
      const answer = await this.queue.push<Answer, AssessedPost>({
        assess: (assessor) => assessPost(assessor, requester, first),
        run: async (batch, { assessed }) => {
          if (gone.aborted) return { status: "denied", message: "The caller hung up." };
          const hold = this.holds.during(batch, requester.subject);
          if (hold) return refuseHeld(batch, hold, requester, assessed.assessment);
          const admitted = await admit(batch, requester, assessed);
          if (admitted === ASSESS_AGAIN || admitted.id === undefined) return admitted;
          // A denial that still holds answers any number of calls, and the ledger keeps none of them.
          const { key, call } = requester;
          const isKept = call !== undefined && (admitted.status !== "denied" || (await batch.records.calls.get(call)));
          this.fastPath.noteInLedger(key, isKept ? call : undefined);
          if (admitted.status === "pending" && waitMs > 0) this.waiters.add(admitted.id, waiter);
          return admitted;
        },
      });
      if (answer.status !== "pending" || answer.paused || waitMs === 0) return answer;
      requester.onHeld?.();
      const ending = await waiter.wait(waitMs);
      const hold = this.holds.on(requester.subject);
      if (hold?.kind === "stop") return { ...heldAnswer(hold), id: answer.id };
      if (ending !== "post-again") return ending ?? answer;
      if (requester.subject.machine !== undefined) throw new FactsWanted([]);
      return this.postToQueue({ ...requester, waitedFor: answer.id, waitMs: 0 }, gone);
    } catch (error) {
      // Its request is safe in the ledger, so the requester should keep asking rather than give up on the decision.
      throw wasInLedger && codeOf(error) === "ledger_failed" ? new SaysoError("unavailable", messageOf(error)) : error;
    } finally {
      this.waiters.remove(waiter);
    }
  }

  private reindex(): Promise<void> {
    return this.queue.push({ run: ({ records }) => this.fastPath.reindex(records) });
  }
}
