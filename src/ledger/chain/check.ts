// Follows a chain entry by entry, and works out what was done to it. Its memory does not grow with the chain.
import { type ChainLink, hashOfRow } from "./hash.js";
import type { AuditRow } from "./records.js";

/** What happened to the entries with these numbers, both included. */
export interface ChainFault {
  kind: "changed" | "removed" | "added";
  from: number;
  to: number;
}

const MAX_FAULTS = 100;

export function faultText({ kind, from, to }: ChainFault): string {
  return from === to ? `entry ${from} was ${kind}` : `entries ${from} to ${to} were ${kind}`;
}

function note(faults: ChainFault[], kind: ChainFault["kind"], from: number, to = from): void {
  const latest = faults.at(-1);
  if (latest?.kind === kind && from >= latest.from && from <= latest.to + 1) latest.to = Math.max(latest.to, to);
  else if (faults.length < MAX_FAULTS) faults.push({ kind, from, to });
}

export class ChainCheck {
  /** The first ones, if there are very many. */
  readonly faults: ChainFault[] = [];
  /** The last entry that was taken, whether or not it fits its hash. */
  last: ChainLink;
  /** The last that fits its hash. */
  private sound: ChainLink & { prev?: string | null };
  /** What seems wrong since then. The next sound entry shows whether those entries were ever in the chain. */
  private doubts: ChainFault[] = [];

  constructor(
    private readonly start: ChainLink,
    private readonly head: ChainLink | undefined,
  ) {
    this.last = start;
    this.sound = start;
  }

  get isFull(): boolean {
    return this.faults.length >= MAX_FAULTS;
  }

  /** Entries must come by their numbers. True if this one fits its own hash. */
  take(row: AuditRow): boolean {
    const { seq, prev, hash } = row;
    if (seq <= this.start.seq || (this.head && seq > this.head.seq)) {
      note(this.faults, "added", seq);
      return false;
    }
    const fits = hashOfRow(row) === hash;
    if (fits) {
      this.follow(seq, prev);
      this.sound = { seq, prev, hash };
    } else {
      this.noteGap(seq, prev);
      note(this.doubts, "changed", seq);
    }
    this.last = { seq, hash: hash ?? this.last.hash };
    return fits;
  }

  /** Goes on after entries that were pruned during the check. */
  skipTo(link: ChainLink): void {
    this.stop();
    this.last = link;
    this.sound = link;
  }

  /** Ends the check at the newest entry. */
  finish(): void {
    const { head } = this;
    if (head && this.last.seq <= head.seq) this.follow(head.seq + 1, head.hash);
    this.stop();
  }

  /** Ends the check before the newest entry. */
  stop(): void {
    for (const { kind, from, to } of this.doubts.splice(0)) note(this.faults, kind, from, to);
  }

  private follow(seq: number, prev: string | null): void {
    const { sound } = this;
    if (prev !== sound.hash && prev !== sound.prev) {
      this.noteGap(seq, prev);
      // The entry before fits its own hash, but that is not the hash that it had.
      if (this.doubts.length === 0) note(this.doubts, "changed", sound === this.start ? seq : sound.seq);
      this.stop();
      return;
    }
    // The chain passes by all that came between.
    if (prev !== sound.hash) note(this.faults, "added", sound.seq);
    for (const { kind, from, to } of this.doubts) if (kind === "changed") note(this.faults, "added", from, to);
    this.doubts = [];
  }

  /** A trail from before the chain can skip numbers, so a gap counts only where the hashes break too. */
  private noteGap(seq: number, prev: string | null): void {
    const { last } = this;
    if (prev !== last.hash && seq > last.seq + 1) note(this.doubts, "removed", last.seq + 1, seq - 1);
  }
}
