import { HOUR, MINUTE } from "../base/duration.js";
import { clip, visibleLine } from "../base/visible.js";
import { pruneTrail } from "../ledger/chain/prune.js";
import { code, line } from "../model/message.js";
import { BaseProblem } from "../store/based-store.js";
import type { Services } from "./batch.js";
import type { Holds } from "./holds.js";
import { PeopleFollower } from "./people-follower.js";
import type { DecisionQueue } from "./queue.js";
import { close, expire, isSettled } from "./settle.js";

const PER_BATCH = 200;
const PRUNED_PER_TICK = 2000;

export interface UpkeepSettings {
  retentionMs: number;
  /** Milliseconds on a clock that nobody can set. */
  uptime(): number;
}

/** What the passing of time does: expiry, lapse, noticing edits of the policy and the config, and retention. */
export class Upkeep {
  /** This and `nextReindexAt` are uptimes, so that setting the clock moves neither. */
  private nextPruneAt: number;
  private nextReindexAt = 0;
  /** The least that the clock has been ahead of the uptime since the last pruning. */
  private leastClockLead = Number.POSITIVE_INFINITY;
  private closedSome = false;
  private brokenTicks = 0;
  private needsScrub = false;
  private readonly people: PeopleFollower;

  constructor(
    private readonly services: Omit<Services, "judge" | "auditBuffer">,
    private readonly settings: UpkeepSettings,
    private readonly queue: Pick<DecisionQueue, "push" | "isBehind">,
    private readonly holds: Pick<Holds, "list" | "pruneStops">,
    private readonly reindex: () => Promise<void>,
  ) {
    this.people = new PeopleFollower(services, queue);
    this.nextPruneAt = settings.uptime() + HOUR;
    this.watchClock();
  }

  /** Raw text was deleted, and stays in the ledger's log until that is emptied. */
  scrubSoon(): void {
    this.needsScrub = true;
  }

  /** Writes only when there is something to do. */
  async tick(): Promise<void> {
    this.watchClock();
    await this.services.store.refresh?.();
    // Any batch brings the ledger into step with the policy.
    if (this.queue.isBehind) await this.expireAndClose();
    while (await this.isAnyDue()) await this.expireAndClose();
    await this.people.tick();
    await this.reportBrokenPolicy();
    if (this.needsScrub) await this.scrub();
    if (this.closedSome && this.settings.uptime() >= this.nextReindexAt) {
      this.closedSome = false;
      this.nextReindexAt = this.settings.uptime() + MINUTE;
      await this.reindex();
    }
    if (this.settings.uptime() >= this.nextPruneAt) await this.prune();
  }

  private async isAnyDue(): Promise<boolean> {
    const { ledger, now } = this.services;
    const overdue = await ledger.read.requests.overdue(now(), 1);
    const closing = await ledger.read.requests.closing(now(), 1);
    return overdue.length + closing.length > 0;
  }

  private async scrub(): Promise<void> {
    // It is cleared first, since more text may be deleted while the log is being emptied.
    this.needsScrub = false;
    const emptied = await this.services.ledger.scrub().catch(() => false);
    if (!emptied) this.needsScrub = true;
  }

  private watchClock(): void {
    this.leastClockLead = Math.min(this.leastClockLead, this.services.now() - this.settings.uptime());
  }

  private expireAndClose(): Promise<void> {
    return this.queue.push({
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
    const { store, log, routing } = this.services;
    const { problem } = store;
    if (!problem && this.brokenTicks > 1) log.info("the policy is valid again");
    this.brokenTicks = problem ? this.brokenTicks + 1 : 0;
    // It is reported on the second tick, since an editor empties a file for a moment while saving it.
    if (!problem || this.brokenTicks !== 2) return;
    const meanwhile =
      problem instanceof BaseProblem
        ? "The last good base stays in force, and the daemon will not start again until the file is fixed."
        : "The last good policy stays in force, and no grant can be saved until it is fixed.";
    const effect = store.current().unreadable ? "No command is allowed until it can be read." : meanwhile;
    log.error(`${problem.message}\n${effect}`);
    const blocks = [line("⚠️ The policy cannot be used: ", code(clip(visibleLine(problem.message), 600))), line(effect)];
    await this.queue.push({
      run: ({ records }) => records.cards.add(routing.everyAddress(), { notice: { blocks } }),
    });
  }

  /** Deleting cannot be undone, so it goes by the earliest time that the clock has implied in a whole hour. */
  private async prune(): Promise<void> {
    const now = this.settings.uptime() + this.leastClockLead;
    const before = now - this.settings.retentionMs;
    const hasMore = await this.services.ledger.write(async (records) => {
      const { requests, replies, messages } = records;
      await replies.prune(before);
      const deleted = (await requests.prune(before, PRUNED_PER_TICK)) + (await messages.prune(before, PRUNED_PER_TICK));
      return (await pruneTrail(records, now, this.settings.retentionMs)) || deleted >= PRUNED_PER_TICK;
    });
    if (hasMore) return;
    if (this.holds.list().length > 0) await this.queue.push({ run: (batch) => this.holds.pruneStops(batch, now) });
    this.nextPruneAt = this.settings.uptime() + HOUR;
    this.leastClockLead = Number.POSITIVE_INFINITY;
    this.watchClock();
  }
}
