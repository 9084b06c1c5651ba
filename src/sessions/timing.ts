// Every limit and wait of the delivery loop.
import { LEAST_DELIVERY_MS } from "../approvals/continuation.js";
import { backoffMs } from "../base/backoff.js";
import { MINUTE, SECOND } from "../base/duration.js";
import type { Resume } from "../config/schema.js";
import type { Continuation } from "../ledger/continuations.js";

export const MAX_STARTING = 4;
/** An agent may rightly work for hours, so its command counts as starting only for this long. */
export const STARTING_MS = 10 * SECOND;
// A webhook is tried until the outcome lapses. A command is not: each attempt may cost a model call.
const MAX_COMMAND_ATTEMPTS = 6;
/** When the chat hears that a decision waits for its session to be free. */
const WAITING_NOTICE_MS = MINUTE;
/** When it hears that a resume command has neither ended nor come for the outcome. */
const RUNNING_NOTICE_MS = 10 * MINUTE;
const HELD_PAUSE_MAX_MS = 15 * SECOND;

/** The ledger's deadline carries the wait across a restart, as far as the date allows it to be believed. */
export function allowedMsOf({ next_at: dueAt, give_up_at: giveUpAt }: Continuation, now: number): number {
  return Math.max(giveUpAt - Math.max(now, dueAt), LEAST_DELIVERY_MS);
}

/** The waits of one due message. They run on the monotonic clock, so setting the date changes none of them. */
export class Timing {
  /** Whether the chat has heard that its session is busy. */
  reportedBusy = false;
  private readonly startedAt = performance.now();
  private retryAt = 0;
  private timesHeld = 0;

  constructor(
    private readonly allowedMs: number,
    public failures: number,
  ) {}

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

  /** Sets the time of the next attempt, after one has failed. False if there is to be none. */
  planRetry(resume: Resume): boolean {
    this.failures++;
    if (this.isOverdue || ("command" in resume && this.failures >= MAX_COMMAND_ATTEMPTS)) return false;
    this.timesHeld = 0;
    this.pauseFor(backoffMs(this.failures, SECOND, 10 * MINUTE));
    return true;
  }

  /** The same when the session was held. That costs no model call, so it is tried until the outcome lapses. */
  planRetryWhenFree(): boolean {
    if (this.isOverdue) return false;
    this.pauseFor(backoffMs(++this.timesHeld, SECOND, HELD_PAUSE_MAX_MS));
    return true;
  }

  /** Whether the last attempt found the session held. */
  get wasHeld(): boolean {
    return this.timesHeld > 0;
  }

  private pauseFor(pauseMs: number): void {
    this.retryAt = Math.min(performance.now() + pauseMs, this.startedAt + this.allowedMs);
  }

  private get waitedMs(): number {
    return performance.now() - this.startedAt;
  }
}
