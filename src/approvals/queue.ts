import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, SaysoError } from "../base/error.js";
import type { Edit, Edited } from "../store/edit.js";
import { Batch, type Services } from "./batch.js";
import { PolicyFollower } from "./policy-follower.js";
import { giveWay, TimeSlice } from "./time-slice.js";
import type { Waiters } from "./waiters.js";

/** Throwing a SaysoError refuses the job alone, and must come before its first write. Anything else fails the batch. */
export interface Job<T> {
  /** The request that it may settle. */
  about?: string;
  /** What must be in the store before the job is recorded. */
  edit?(now: number): Promise<Edit | undefined>;
  /** `edited` is what the whole batch changed in the store. */
  run(batch: Batch, edited: Edited): Promise<T>;
}

interface Entry {
  job: Job<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Its edit has reached the store. */
  stored?: boolean;
}

const NO_EDIT: Edited = { added: [], removed: [] };

/**
 * Every change to a request passes through here, one batch at a time: grants to the store in one write, then the ledger
 * in one transaction, then the answers.
 */
export class DecisionQueue {
  private readonly follower = new PolicyFollower();
  private entries: Entry[] = [];
  private draining: Promise<void> | undefined;
  private stopped = false;

  constructor(
    private readonly services: Services,
    private readonly waiters: Waiters,
    private readonly committed: (batch: Batch) => void,
  ) {}

  push<T>(job: Job<T>): Promise<T> {
    if (this.stopped) return Promise.reject(new SaysoError("unavailable", "the daemon is shutting down"));
    return new Promise<T>((resolve, reject) => {
      this.entries.push({ job, resolve: resolve as Entry["resolve"], reject });
      this.draining ??= this.drain();
    });
  }

  /** Whether a batch would find work of its own. */
  get isBehind(): boolean {
    return this.follower.hasSuspects || this.follower.isBehind(this.services.store.current());
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.draining;
  }

  private async drain(): Promise<void> {
    for (let failed = false; this.entries.length > 0 || (this.follower.hasSuspects && !failed && !this.stopped); ) {
      // Lets whatever else has arrived join the batch.
      await nextTurn();
      const entries = this.take();
      const slice = new TimeSlice();
      failed = await this.process(entries).then(
        () => false,
        (error: unknown) => {
          const cause = `could not write the ledger: ${messageOf(error)}`;
          const failure = new SaysoError("ledger_failed", cause);
          const half = new SaysoError("unrecorded", `the change is in the policy file and stands, but sayso ${cause}`);
          for (const entry of entries) entry.reject(entry.stored ? half : failure);
          return true;
        },
      );
      if (slice.isOver) await giveWay();
    }
    this.draining = undefined;
  }

  /** A grant is saved before the transaction, so it waits a batch if an earlier job could settle its request first. */
  private take(): Entry[] {
    const [seen, deferred] = [new Set<string>(), new Set<string>()];
    const all = this.entries;
    this.entries = [];
    return all.filter((entry) => {
      const { about, edit } = entry.job;
      if (about === undefined) return true;
      if (edit && seen.has(about)) deferred.add(about);
      seen.add(about);
      if (deferred.has(about)) this.entries.push(entry);
      return !deferred.has(about);
    });
  }

  private async process(entries: Entry[]): Promise<void> {
    const { store } = this.services;
    const now = this.services.now();
    if (this.follower.isBehind(store.current())) await this.transact(now, (batch) => this.follower.follow(batch));

    const edits = new Map<Entry, Edit>();
    for (const entry of entries) {
      const edit = await entry.job.edit?.(now);
      if (edit) edits.set(entry, edit);
    }
    let edited = NO_EDIT;
    let live = entries;
    if (edits.size > 0) {
      const all = [...edits.values()];
      try {
        edited = await store.change({
          add: all.flatMap(({ add = [] }) => add),
          remove: all.flatMap(({ remove = [] }) => remove),
        });
        for (const entry of edits.keys()) entry.stored = true;
      } catch (error) {
        this.services.log.error(`the policy was not changed: ${messageOf(error)}`);
        for (const entry of edits.keys()) entry.reject(error);
        live = entries.filter((entry) => !edits.has(entry));
      }
    }

    const decides = ({ job }: Entry): boolean => job.about !== undefined || job.edit !== undefined;
    await this.transact(now, async (batch) => {
      // Decisions go first, so that nothing settles a request between its grant and its record.
      const decisionsLeft = await this.runSome(batch, live.filter(decides), edited);
      await this.follower.follow(batch);
      await this.follower.settleJudged(batch);
      const others = live.filter((entry) => !decides(entry));
      const othersLeft = await this.runSome(batch, others, edited);
      batch.onCommit.push(() => {
        this.entries = [...decisionsLeft, ...othersLeft, ...this.entries];
      });
    });
  }

  /** Runs jobs for one slice, and returns the rest. A job whose edit is in the store cannot wait for a later batch. */
  private async runSome(batch: Batch, entries: Entry[], edited: Edited): Promise<Entry[]> {
    const slice = new TimeSlice();
    const left: Entry[] = [];
    for (const entry of entries) {
      if (slice.isOver && !entry.stored && entry !== entries[0]) left.push(entry);
      else await this.runJob(batch, entry, edited);
    }
    return left;
  }

  private async runJob(batch: Batch, entry: Entry, edited: Edited): Promise<void> {
    try {
      const value = await entry.job.run(batch, edited);
      batch.onCommit.push(() => entry.resolve(value));
    } catch (error) {
      if (!(error instanceof SaysoError)) throw error;
      batch.onCommit.push(() => entry.reject(error));
    }
  }

  private async transact(now: number, work: (batch: Batch) => Promise<void>): Promise<void> {
    let batch: Batch | undefined;
    try {
      await this.services.ledger.write(async (records) => {
        batch = new Batch(this.services, records, this.waiters, this.services.store.current(), now);
        await work(batch);
        await records.audit.add(batch.entries);
      });
    } catch (error) {
      for (const undo of batch?.onRollback ?? []) undo();
      throw error;
    }
    for (const act of batch?.onCommit ?? []) act();
    if (batch) this.committed(batch);
  }
}
