// No platform can fence an edit. So one that a replaced daemon had under way can land after its successor's, and put the
// buttons back on a settled card. Each card that this may have happened to is edited again.
import { MINUTE } from "../base/duration.js";
import type { Ledger } from "../ledger/ledger.js";

/** By then a platform has carried out a call that nobody waits for, or has dropped it. */
const LANDED_AFTER_MS = MINUTE;

/** It outlasts a term. */
export class LateEdits {
  private doubts: { seq: number; at: number }[] = [];

  constructor(private readonly uptime: () => number = () => performance.now()) {}

  /** For an edit of this daemon's that its term did not last to record. It has landed, or was cut off and still may. */
  noteOwn(seq: number): void {
    this.doubts.push({ seq, at: this.uptime() }, { seq, at: this.uptime() + LANDED_AFTER_MS });
  }

  /** For a takeover. The daemon before may be dead or cut off, and any edit that is due may be one that it has sent. */
  async noteInherited({ read }: Pick<Ledger, "read">): Promise<void> {
    const at = this.uptime() + LANDED_AFTER_MS;
    for (const seq of await read.cards.dueEdits()) this.doubts.push({ seq, at });
  }

  /** Has the active daemon, whichever that is, edit the cards whose time has come. If this fails, they stay noted. */
  async mend(ledger: Pick<Ledger, "write">): Promise<void> {
    const due = new Set(this.doubts.filter(({ at }) => at <= this.uptime()));
    if (due.size === 0) return;
    this.doubts = this.doubts.filter((doubt) => !due.has(doubt));
    try {
      await ledger.write(({ cards }) => cards.doubt([...due].map(({ seq }) => seq)));
    } catch {
      this.doubts = [...due, ...this.doubts];
    }
  }
}
