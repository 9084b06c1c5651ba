// Each machine's share of a hub, so that one which floods it or sends slowly holds up only itself.

import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";
import { poolOf } from "../../model/ci-run.js";

const MAX_OPEN_BYTES = 64 * 1024 * 1024;
/** A machine may have two calls open for each pending request, since a detached run takes two, and this many more. */
const SPARE_CALLS = 100;
/** Past a first allowance, a machine gets this part of the hub's time. */
const TIME_SHARE = 0.2;
const TIME_ALLOWANCE_MS = 500;
/** What any call takes outside its turn, for TLS, HTTP and its token. */
const CALL_MS = 0.5;
/** A machine with this many calls in line is flooding the hub. */
const FLOOD_CALLS = 32;
/** A turn that took longer than this was held up by something else. */
const MAX_TURN_MS = 100;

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
  private chargedInTurnMs = 0;
  private inLine = 0;
  calledAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly maxPending: () => number,
    private readonly hasNeighbours: () => boolean,
  ) {}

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
    let passOn = (): void => undefined;
    this.lastTurn = new Promise((resolve) => {
      passOn = resolve;
    });
    this.calledAt = performance.now();
    this.inLine++;
    await earlier;
    // A machine whose calls come one after the other, or that has the hub to itself, holds up nobody with them.
    this.charge(this.inLine > 1 && this.hasNeighbours() ? CALL_MS : 0);
    if (this.creditMs < 0) await sleep(-this.creditMs / TIME_SHARE);
    this.inLine--;
    this.chargedInTurnMs = 0;
    const beganAt = performance.now();
    let hasEnded = false;
    return () => {
      if (hasEnded) return;
      hasEnded = true;
      // Calls that wait for nothing would otherwise run back to back, with nobody else in between, and never form a line.
      setImmediate(() => {
        this.chargeForFlood(performance.now() - beganAt);
        passOn();
      });
    };
  }

  /**
   * Most of a turn can be spent in the ledger, where this machine holds up others or is held up by them. The two cannot
   * be told apart. So a machine pays for that time only while it floods the hub, and only if others use the hub too.
   */
  private chargeForFlood(turnMs: number): void {
    if (this.inLine < FLOOD_CALLS || !this.hasNeighbours()) return;
    this.charge(Math.max(0, Math.min(turnMs, MAX_TURN_MS) - this.chargedInTurnMs));
  }

  /** Counts time that the hub spent on this machine and nothing else. */
  charge(ms: number): void {
    const now = performance.now();
    this.creditMs = Math.min(TIME_ALLOWANCE_MS, this.creditMs + (now - this.creditedAt - ms) * TIME_SHARE) - ms;
    this.creditedAt = now;
    this.chargedInTurnMs += ms;
  }
}

export class Shares {
  private readonly byMachine = new Map<string, Share>();

  constructor(private readonly maxPending: () => number) {}

  of(machine: string): Share {
    const pool = poolOf(machine);
    const share = this.byMachine.get(pool) ?? new Share(this.maxPending, () => this.hasNeighbours(pool));
    this.byMachine.set(pool, share);
    return share;
  }

  private hasNeighbours(pool: string): boolean {
    const since = performance.now() - 10 * MINUTE;
    for (const [name, { calledAt }] of this.byMachine) if (name !== pool && calledAt > since) return true;
    return false;
  }
}
