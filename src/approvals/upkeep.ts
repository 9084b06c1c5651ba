import { HOUR, MINUTE } from "../base/duration.js";
import { clip, visibleLine } from "../base/visible.js";
import { code, line } from "../model/message.js";
import type { Approvals } from "./approvals.js";
import { close, expire, isSettled } from "./settle.js";

const PER_BATCH = 200;
const PRUNED_PER_TICK = 2000;

/** What the passing of time does: expiry, lapse, noticing edits of the policy file, and retention. */
export class Upkeep {
  /** This and `nextReindexAt` are uptimes, so that setting the clock moves neither. */
  private nextPruneAt: number;
  private nextReindexAt = 0;
  /** The least that the clock has been ahead of the uptime since the last pruning. */
  private leastClockLead = Number.POSITIVE_INFINITY;
  private closedSome = false;
  private brokenTicks = 0;

  constructor(
    private readonly approvals: Approvals,
    private readonly retentionMs: number,
    private readonly uptime: () => number,
  ) {
    this.nextPruneAt = uptime() + HOUR;
    this.watchClock();
  }

  /** Writes only when there is something to do. */
  async tick(): Promise<void> {
    const { approvals } = this;
    const { ledger, now } = approvals.services;
    const { requests } = ledger.read;
    this.watchClock();
    const isDue = async (): Promise<boolean> =>
      (await requests.overdue(now(), 1)).length + (await requests.closing(now(), 1)).length > 0;
    for (let work = approvals.queue.isBehind || (await isDue()); work; work = await isDue()) await this.advance();
    await this.reportBrokenPolicy();
    if (approvals.needsScrub) {
      approvals.needsScrub = false;
      if (!(await ledger.scrub().catch(() => false))) approvals.needsScrub = true;
    }
    if (this.closedSome && this.uptime() >= this.nextReindexAt) {
      [this.closedSome, this.nextReindexAt] = [false, this.uptime() + MINUTE];
      await approvals.reindex();
    }
    if (this.uptime() >= this.nextPruneAt) await this.prune();
  }

  private watchClock(): void {
    this.leastClockLead = Math.min(this.leastClockLead, this.approvals.services.now() - this.uptime());
  }

  private advance(): Promise<void> {
    return this.approvals.queue.push({
      run: async (batch) => {
        const { requests } = batch.records;
        for (const request of await requests.overdue(batch.now, PER_BATCH)) await expire(batch, request);
        for (const request of (await requests.closing(batch.now, PER_BATCH)).filter(isSettled)) {
          await close(batch, request);
          this.closedSome = true;
        }
      },
    });
  }

  private async reportBrokenPolicy(): Promise<void> {
    const { store, log, routing } = this.approvals.services;
    const { problem } = store;
    if (!problem && this.brokenTicks > 1) log.info("the policy file is valid again");
    this.brokenTicks = problem ? this.brokenTicks + 1 : 0;
    // On the second look, since an editor empties a file for a moment while saving it.
    if (!problem || this.brokenTicks !== 2) return;
    const effect = store.current().unreadable
      ? "No command is allowed until it can be read."
      : "The last good policy stays in force, and no grant can be saved until the file is fixed.";
    log.error(`${problem.message}\n${effect}`);
    const blocks = [
      line("⚠️ The policy file cannot be used: ", code(clip(visibleLine(problem.message), 600))),
      line(effect),
    ];
    await this.approvals.queue.push({
      run: ({ records }) => records.cards.add(routing.everyAddress(), { notice: { blocks } }),
    });
  }

  /** Deleting cannot be undone, so it goes by the earliest time that the clock has implied in a whole hour. */
  private async prune(): Promise<void> {
    const now = this.uptime() + this.leastClockLead;
    const before = now - this.retentionMs;
    const deleted = await this.approvals.services.ledger.write(
      async ({ audit, requests }) =>
        (await audit.prune(before, now, PRUNED_PER_TICK)) + (await requests.prune(before, PRUNED_PER_TICK)),
    );
    if (deleted >= PRUNED_PER_TICK) return;
    this.nextPruneAt = this.uptime() + HOUR;
    this.leastClockLead = Number.POSITIVE_INFINITY;
    this.watchClock();
  }
}
