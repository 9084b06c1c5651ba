// A press is lost if nobody listens for longer than its platform keeps it, and nothing says whether there was one. So
// each chat where a card waited at such a time is told to press again.
import { MINUTE, SECOND } from "../base/duration.js";
import type { Gap } from "../ledger/outages.js";
import type { Connection } from "./connection.js";
import type { ChatParts } from "./parts.js";
import { queueOutageNotice } from "./sending/unanswered.js";

const BEAT_MS = 10 * SECOND;
/** A connection can be dead for a minute before it is seen to be. Beats are counted, since a laptop may sleep meanwhile. */
const BEATS_IN_DOUBT = 6;
/** A new connection must last this long, which also lets the presses that were kept take effect first. */
const STEADY_MS = 2 * SECOND;
/** A chat that has been told of a card is told of it again only after this long, however often the connection breaks. */
const QUIET_MS = 10 * MINUTE;

/** Keeps track of when one channel is listened to, across restarts and takeovers. */
export class OutageWatch {
  /** The times of the latest beats, oldest first. */
  private beats: number[] = [];
  private nextBeatAt = 0;
  /** The gap before this connection, until it is in the ledger. Only the ledger knows when an earlier daemon left off. */
  private gap: { since: number | undefined; until: number } | undefined;

  constructor(
    private readonly parts: Pick<ChatParts, "ledger" | "now">,
    private readonly connection: Connection,
  ) {}

  /** Call it for each new connection. One that the platform resumes has missed nothing. */
  connected(): void {
    const until = this.parts.now();
    this.gap = { since: this.gap ? this.gap.since : this.beats[0], until };
    this.beats = [until];
    this.nextBeatAt = performance.now() + STEADY_MS;
  }

  async tick(): Promise<void> {
    if (!this.connection.isListening || performance.now() < this.nextBeatAt) return;
    this.nextBeatAt = performance.now() + BEAT_MS;
    const now = this.parts.now();
    this.beats = [...this.beats.slice(-BEATS_IN_DOUBT), now];
    await this.record(now);
    await this.tell(now);
  }

  private async record(now: number): Promise<void> {
    const { ledger } = this.parts;
    const { name } = this.connection;
    const { gap } = this;
    const listenedAt = await ledger.read.outages.listenedAt(name);
    // The time matters only to cards that wait, so an idle daemon leaves the disk alone.
    if (!gap && !(await ledger.read.outages.anyWaited(name, { since: listenedAt ?? now, until: now }))) return;
    const lost = gap && this.lostPart(gap.since ?? listenedAt, gap.until);
    await ledger.write(async ({ outages }) => {
      if (lost) await outages.add(name, lost);
      await outages.setListenedAt(name, now);
    });
    if (this.gap === gap) this.gap = undefined;
  }

  /** The part of a gap whose presses the platform has not kept. A gap with no known start may have been of any length. */
  private lostPart(start: number | undefined, end: number): Gap | undefined {
    const until = end - (this.connection.channel.keepsPressesMs ?? 0);
    // Another host's clock may be ahead of this one's.
    const since = Math.min(start ?? until, end);
    return since <= until ? { since, until } : undefined;
  }

  private async tell(now: number): Promise<void> {
    const { ledger } = this.parts;
    const { name, fits } = this.connection;
    if ((await ledger.read.outages.untold(name, now - QUIET_MS)).length === 0) return;
    await ledger.write(async (records) => {
      for (const missed of await records.outages.untold(name, now - QUIET_MS))
        await queueOutageNotice(records, missed, now, fits);
    });
  }
}
