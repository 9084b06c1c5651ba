import { setTimeout as sleep } from "node:timers/promises";

const SLICE_MS = 50;
// A new connection needs several turns of the event loop before it is answered.
const GIVE_WAY_MS = 5;

/** A batch assesses at most this many of one kind, since what its transaction has no time for is assessed again. */
export const MAX_ASSESSED = 100;

/** How long one kind of work may keep the event loop. Judging one command can take longer, and is never cut short. */
export class TimeSlice {
  private readonly endsAt = performance.now() + SLICE_MS;

  get isOver(): boolean {
    return performance.now() >= this.endsAt;
  }
}

/** Lets other callers be served between two slices. */
export const giveWay = (): Promise<void> => sleep(GIVE_WAY_MS);
