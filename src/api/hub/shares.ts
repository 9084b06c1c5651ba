// Each machine's share of a hub, so that one which floods it or sends slowly holds up only itself.

import { setTimeout as sleep } from "node:timers/promises";
import { SaysoError } from "../../base/error.js";
import { poolOf } from "../../model/ci-run.js";

const MAX_OPEN_BYTES = 64 * 1024 * 1024;
/** A machine may have two calls open for each pending request, since a detached run takes two, and this many more. */
const SPARE_CALLS = 100;
/** Past a first allowance, a machine gets this part of the hub's time. */
const TIME_SHARE = 0.2;
const TIME_ALLOWANCE_MS = 500;

/** A call that counts against its machine's share until it is closed. */
interface OpenCall {
  /** Counts more bytes for it, or throws if there is no room. */
  grow(bytes: number): void;
  close(): void;
}

class Share {
  private calls = 0;
  private bytes = 0;
  private lastTurn: Promise<void> = Promise.resolve();
  private creditMs = TIME_ALLOWANCE_MS;
  private creditedAt = performance.now();

  constructor(private readonly maxPending: () => number) {}

  /** Throws if there is no room for one more call with a body of this size. */
  open(bytes: number): OpenCall {
    this.take(1, bytes);
    let taken = bytes;
    return {
      grow: (more) => {
        this.take(0, more);
        taken += more;
      },
      close: () => {
        this.calls--;
        this.bytes -= taken;
      },
    };
  }

  private take(calls: number, bytes: number): void {
    const maxCalls = 2 * this.maxPending() + SPARE_CALLS;
    if ((calls > 0 && this.calls >= maxCalls) || this.bytes + bytes > MAX_OPEN_BYTES) {
      const limit = `${maxCalls} open calls, or ${MAX_OPEN_BYTES / 2 ** 20} MiB in them`;
      throw new SaysoError("too_many", `this machine has reached the hub's limit of ${limit}`, "try again");
    }
    this.calls += calls;
    this.bytes += bytes;
  }

  /** A machine's calls are worked on one at a time. Resolves with what ends the turn, which may be called twice. */
  async takeTurn(): Promise<() => void> {
    const earlier = this.lastTurn;
    let endTurn = (): void => undefined;
    this.lastTurn = new Promise((resolve) => {
      endTurn = resolve;
    });
    await earlier;
    this.charge(0);
    if (this.creditMs < 0) await sleep(-this.creditMs / TIME_SHARE);
    return endTurn;
  }

  /** Counts time that the hub spent on this machine and nothing else. */
  charge(ms: number): void {
    const now = performance.now();
    this.creditMs = Math.min(TIME_ALLOWANCE_MS, this.creditMs + (now - this.creditedAt - ms) * TIME_SHARE) - ms;
    this.creditedAt = now;
  }
}

export class Shares {
  private readonly byMachine = new Map<string, Share>();

  constructor(private readonly maxPending: () => number) {}

  of(machine: string): Share {
    const share = this.byMachine.get(poolOf(machine)) ?? new Share(this.maxPending);
    this.byMachine.set(poolOf(machine), share);
    return share;
  }
}
