import { EventEmitter } from "node:events";
import { codeOf, messageOf, SaysoError } from "../base/error.js";
import type { Answer, CommandResult } from "../client/protocol.js";
import { undoableGrants } from "../model/decision.js";
import type { Actor, Decision, Request, Status } from "../model/request.js";
import { admit } from "./admit.js";
import type { Services } from "./batch.js";
import type { Caller } from "./caller.js";
import { FastPath } from "./fast-path.js";
import { abandonJob, type Decided, decideJob, resultJob, revokeJob, withdrawJob } from "./jobs.js";
import { DecisionQueue } from "./queue.js";
import { Waiter, Waiters } from "./waiters.js";

/** The way in to a request's life, for the APIs and the chats. Emits `change` after each batch. */
export class Approvals extends EventEmitter<{ change: [] }> {
  readonly queue: DecisionQueue;
  readonly fastPath: FastPath;
  /** Raw text was deleted, and the ledger's log has not been emptied since. */
  needsScrub = false;
  private readonly waiters = new Waiters();

  constructor(readonly services: Services) {
    super();
    this.setMaxListeners(0);
    this.fastPath = new FastPath(services);
    this.queue = new DecisionQueue(services, this.waiters, (batch) => {
      this.needsScrub ||= batch.forgotSecret;
      this.emit("change");
    });
  }

  /** Must finish once before the first post. Later calls only forget what has closed. */
  reindex(): Promise<void> {
    return this.queue.push({
      run: async ({ records }) => {
        this.fastPath.inLedger = new Set([...(await records.requests.openKeys()), ...(await records.calls.names())]);
      },
    });
  }

  /** For what the fast path cannot answer. Nothing is collected for a caller that is `gone`. */
  async post(caller: Caller, waitMs: number, gone: AbortSignal): Promise<Answer> {
    const waiter = new Waiter(caller, gone);
    const known = this.fastPath.inLedger.has(caller.key);
    try {
      const answer = await this.queue.push<Answer>({
        run: async (batch) => {
          if (gone.aborted) return { status: "denied", message: "The caller hung up." };
          const admitted = await admit(batch, caller);
          if (admitted.id) this.fastPath.inLedger.add(caller.key).add(caller.call ?? caller.key);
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
    this.fastPath.stop();
    await this.queue.stop();
    this.waiters.dismissAll();
    await this.services.trail.flush();
  }
}
