import { LEAST_DELIVERY_MS } from "../approvals/continuation.js";
import { backoffMs } from "../base/backoff.js";
import { MINUTE, SECOND } from "../base/duration.js";
import type { Resume } from "../config/schema.js";
import type { Continuation } from "../ledger/continuations.js";
import type { Request } from "../model/request.js";
import { HELD_BY_AGENT, type Occupant } from "../protocol/continuation.js";

// A webhook is tried until the outcome lapses. A command is not: each attempt may cost a model call.
const MAX_COMMAND_ATTEMPTS = 6;
/** When the chat hears that a decision waits for its session to be free. */
const WAITING_NOTICE_MS = MINUTE;
/** When it hears that a resume command has neither ended nor come for the outcome. */
const RUNNING_NOTICE_MS = 10 * MINUTE;
const HELD_PAUSE_MAX_MS = 15 * SECOND;

/** The ledger's deadline carries the wait across a restart, as far as the date allows it to be believed. */
export function allowedMsOf({ give_up_at }: Continuation, { timeoutMs }: Request, now: number): number {
  return Math.max(Math.min(give_up_at - now, timeoutMs), LEAST_DELIVERY_MS);
}

/** The waits of one due continuation. They run on the monotonic clock, so setting the date changes none of them. */
export class Timing {
  /** Whether the chat has heard that its session is busy. */
  reportedBusy = false;
  private readonly startedAt = performance.now();
  private retryAt = 0;
  private timesHeld = 0;

  constructor(private readonly allowedMs: number) {}

  get isOverdue(): boolean {
    return this.waitedMs >= this.allowedMs;
  }

  get mayAttempt(): boolean {
    return performance.now() >= this.retryAt;
  }

  /** Whether it is time to tell the chat of a busy session. `isResuming`: it is busy with this very news. */
  shouldReportBusy(isResuming: boolean): boolean {
    const patienceMs = isResuming ? RUNNING_NOTICE_MS : WAITING_NOTICE_MS;
    return !this.reportedBusy && (this.waitedMs >= patienceMs || this.isOverdue);
  }

  /** Sets the time of the next attempt, after so many have failed. False if there is to be none. */
  planRetry(resume: Resume, attempts: number): boolean {
    if (this.isOverdue || ("command" in resume && attempts >= MAX_COMMAND_ATTEMPTS)) return false;
    this.timesHeld = 0;
    this.pauseFor(backoffMs(attempts, SECOND, 10 * MINUTE));
    return true;
  }

  /** The same when the session was held. That costs no model call, so it is tried until the outcome lapses. */
  planRetryWhenFree(): boolean {
    if (this.isOverdue) return false;
    this.pauseFor(backoffMs(++this.timesHeld, SECOND, HELD_PAUSE_MAX_MS));
    return true;
  }

  /** What stands in the way, if the last attempt found the session held. */
  get holder(): Occupant | undefined {
    return this.timesHeld > 0 ? { pid: process.pid, resumedFor: HELD_BY_AGENT } : undefined;
  }

  private pauseFor(pauseMs: number): void {
    this.retryAt = Math.min(performance.now() + pauseMs, this.startedAt + this.allowedMs);
  }

  private get waitedMs(): number {
    return performance.now() - this.startedAt;
  }
}
