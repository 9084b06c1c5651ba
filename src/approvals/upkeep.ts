import { code, line } from "../cards/message.js";
import { clip, visibleLine } from "../cards/visible.js";
import { HOUR, MINUTE } from "../config/duration.js";
import type { Approvals } from "./approvals.js";
import { close, expire, isSettled } from "./settle.js";

const PER_BATCH = 200;
const PRUNED_PER_TICK = 2000;

/** What the passing of time does: expiry, lapse, noticing edits of the policy file, and retention. */
export class Upkeep {
  private nextPruneAt = 0;
  private nextReindexAt = 0;
  private closedSome = false;
  private brokenTicks = 0;

  constructor(
    private readonly approvals: Approvals,
    private readonly retentionMs: number,
  ) {}

  /** Writes only when there is something to do. */
  async tick(): Promise<void> {
    const { approvals } = this;
    const { ledger, now } = approvals.services;
    const { requests } = ledger.read;
    const isDue = async (): Promise<boolean> =>
      (await requests.overdue(now(), 1)).length + (await requests.closing(now(), 1)).length > 0;
    for (let work = approvals.queue.isBehind || (await isDue()); work; work = await isDue()) await this.advance();
    await this.reportBrokenPolicy();
    if (approvals.needsScrub) {
      approvals.needsScrub = false;
      if (!(await ledger.scrub().catch(() => false))) approvals.needsScrub = true;
    }
    if (this.closedSome && now() >= this.nextReindexAt) {
      [this.closedSome, this.nextReindexAt] = [false, now() + MINUTE];
      await approvals.reindex();
    }
    if (now() >= this.nextPruneAt) await this.prune(now() - this.retentionMs);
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
    const effect = "The last good policy stays in force, and no grant can be saved until the file is fixed.";
    log.error(`${problem.message}\n${effect}`);
    const blocks = [
      line("⚠️ The policy file cannot be used: ", code(clip(visibleLine(problem.message), 600))),
      line(effect),
    ];
    await this.approvals.queue.push({
      run: ({ records }) => records.cards.add(routing.everyAddress(), { notice: { blocks } }),
    });
  }

  private async prune(before: number): Promise<void> {
    const { ledger, now } = this.approvals.services;
    const deleted = await ledger.write(
      async ({ audit, requests }) =>
        (await audit.prune(before, PRUNED_PER_TICK)) + (await requests.prune(before, PRUNED_PER_TICK)),
    );
    if (deleted < PRUNED_PER_TICK) this.nextPruneAt = now() + HOUR;
  }
}
