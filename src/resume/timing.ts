import { LEAST_DELIVERY_MS } from "../approvals/continuation.js";
import type { Continuation } from "../ledger/continuations.js";
import type { Request } from "../model/request.js";

/** The waits of one due continuation. They run on the monotonic clock, so setting the date changes none of them. */
export class Timing {
  /** Whether the chat has heard that its session is busy. */
  reportedBusy = false;
  private readonly startedAt = performance.now();
  private readonly allowedMs: number;
  private retryAt = 0;

  /** The ledger's deadline carries the wait across a restart, as far as the date allows it to be believed. */
  constructor({ give_up_at }: Continuation, { timeoutMs }: Request, now: number) {
    this.allowedMs = Math.max(Math.min(give_up_at - now, timeoutMs), LEAST_DELIVERY_MS);
  }

  get waitedMs(): number {
    return performance.now() - this.startedAt;
  }

  get isOverdue(): boolean {
    return this.waitedMs >= this.allowedMs;
  }

  get mayAttempt(): boolean {
    return performance.now() >= this.retryAt;
  }

  retryAfter(ms: number): void {
    this.retryAt = Math.min(performance.now() + ms, this.startedAt + this.allowedMs);
  }
}
