const MAX_KEYS = 10_000;

/** Counts by key. Each count starts again a period after it began. */
export class Tally {
  private readonly counts = new Map<string, { count: number; since: number }>();

  constructor(private readonly periodMs: number) {}

  /** Gives the new count. When there are too many keys, the oldest is forgotten, so that no newcomer is refused. */
  add(key: string, now: number, amount = 1): number {
    const known = this.counts.get(key);
    const entry = known && Math.abs(now - known.since) < this.periodMs ? known : { count: 0, since: now };
    const [oldest = ""] = this.counts.keys();
    if (!known && this.counts.size >= MAX_KEYS) this.counts.delete(oldest);
    entry.count += amount;
    this.counts.set(key, entry);
    return entry.count;
  }
}
