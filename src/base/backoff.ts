import { setTimeout as sleep } from "node:timers/promises";

/** Doubles with each failure, with some jitter so that retries spread out. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.round(Math.min(maxMs, firstMs * 2 ** Math.min(failures - 1, 30)) * (0.8 + Math.random() * 0.2));
}

/** Sleeps, but wakes quietly when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
