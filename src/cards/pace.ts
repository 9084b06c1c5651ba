import type { RateLimit } from "./channel.js";

export type Operation = "post" | "update";

const MEMORY_MS = 5 * 60_000;

/** Keeps one channel's calls under its platform's limits, by sliding windows. */
export class Pace {
  private calls: { at: number; chat: string; operation: Operation }[] = [];
  private readonly pausedUntil = new Map<string, number>();

  /** Milliseconds until this call may be made. */
  delay(limits: readonly RateLimit[], chat: string, operation: Operation, now: number): number {
    const freeAt = limits.map(({ count, perMs, scope, only }) => {
      if (only && only !== operation) return 0;
      const counted = this.calls.filter(
        (call) => (scope === "channel" || call.chat === chat) && (!only || call.operation === only),
      );
      return (counted.at(-count)?.at ?? Number.NEGATIVE_INFINITY) + perMs;
    });
    return Math.max(now, this.pausedUntil.get(chat) ?? 0, ...freeAt) - now;
  }

  record(chat: string, operation: Operation, now: number): void {
    this.calls = this.calls.filter((call) => call.at > now - MEMORY_MS && call.at <= now);
    this.calls.push({ at: now, chat, operation });
  }

  /** The platform said to wait. */
  pause(chat: string, until: number): void {
    this.pausedUntil.set(chat, until);
  }
}
