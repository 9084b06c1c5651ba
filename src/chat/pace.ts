import type { RateLimit } from "../model/channel.js";

export type Operation = "post" | "update";

const MEMORY_MS = 5 * 60_000;

/** What can wait fills only this much of a limit, so that edits, replies and other agents find room at once. */
const SHARE_OF_WHAT_CAN_WAIT = 0.75;

/** Keeps one channel's calls under its platform's limits, by sliding windows. */
export class Pace {
  private calls: { at: number; chat: string; operation: Operation }[] = [];
  private readonly pausedUntil = new Map<string, number>();

  /** `clock` gives milliseconds and never goes back, as the time of day can. */
  constructor(private readonly clock: () => number = () => performance.now()) {}

  /** Milliseconds until this call may be made. */
  delay(limits: readonly RateLimit[], chat: string, operation: Operation, canWait = false): number {
    const now = this.clock();
    const freeAt = limits.map(({ count, perMs, scope, only }) => {
      if (only && only !== operation) return 0;
      const counted = this.calls.filter(
        (call) => (scope === "channel" || call.chat === chat) && (!only || call.operation === only),
      );
      const allowed = canWait ? Math.ceil(count * SHARE_OF_WHAT_CAN_WAIT) : count;
      return (counted.at(-allowed)?.at ?? Number.NEGATIVE_INFINITY) + perMs;
    });
    return Math.max(now, this.pausedUntil.get(chat) ?? 0, ...freeAt) - now;
  }

  record(chat: string, operation: Operation): void {
    const now = this.clock();
    this.calls = this.calls.filter((call) => call.at > now - MEMORY_MS);
    this.calls.push({ at: now, chat, operation });
  }

  /** The platform said to wait. */
  pause(chat: string, waitMs: number): void {
    this.pausedUntil.set(chat, this.clock() + waitMs);
  }
}
