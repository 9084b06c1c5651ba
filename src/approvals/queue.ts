import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, SaysoError } from "../base/error.js";
import { ledgerFailure } from "../ledger/ledger-failure.js";
import type { Edit, Edited } from "../store/edit.js";
import { Assessor, Batch, type Prepared, type Services } from "./batch.js";
import { PolicyFollower } from "./policy-follower.js";
import type { Waiters } from "./requesters.js";
import { giveWay, MAX_ASSESSED, TimeSlice } from "./time-slice.js";

/** What a job returns, before its first write, if its assessment will not do. It then starts over in the next batch. */
export const ASSESS_AGAIN = Symbol("assess again");

/** One change to the requests or the rules, in up to three steps. */
export interface QueueJob<Result, Assessed = void> {
  /** The request that it may settle. */
  about?: string;
  /** 1. What must be in the store before the job is recorded. */
  edit?(now: number): Promise<Edit | undefined>;
  /** 2. Any judging that it needs. This runs under the edited policy, outside the transaction, and writes nothing. */
  assess?(assessor: Assessor): Promise<Assessed>;
  /**
   * 3. Its part of the transaction. `edited` is what the whole batch changed in the store. Throwing a SaysoError refuses
   * the job alone, and must come before its first write. Anything else fails the batch.
   */
  run(batch: Batch, before: { edited: Edited; assessed: Assessed }): Promise<Result | typeof ASSESS_AGAIN>;
}

interface Queued {
  job: QueueJob<unknown, unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Its edit has reached the store, so it cannot wait for a later batch. */
  stored?: boolean;
  answered?: boolean;
  /** How often it had to start over because its transaction began late. */
  lateStarts: number;
}

/** The jobs that are ready for the transaction, each with what its `assess` returned. */
type ReadyJobs = Map<Queued, unknown>;

const NO_EDIT: Edited = { added: [], removed: [] };

/** With a ledger that is always slow, a job would otherwise start over for ever, and nobody would be told why. */
const MAX_LATE_STARTS = 3;
const TOO_SLOW = "the ledger keeps taking over a second to begin a transaction, so nothing was done";

const isDecision = ({ job }: Queued): boolean => job.about !== undefined || job.edit !== undefined;

/**
 * Every change to a request passes through here, one batch at a time: grants to the store in one write, then the
 * assessments, then the ledger in one transaction, then the answers.
 */
export class DecisionQueue {
  private readonly follower = new PolicyFollower();
  private queued: Queued[] = [];
  private draining: Promise<void> | undefined;
  private stopped = false;

  constructor(
    private readonly services: Services,
    private readonly waiters: Waiters,
    private readonly committed: (batch: Batch) => void,
  ) {}

  push<Result, Assessed = void>(job: QueueJob<Result, Assessed>): Promise<Result> {
    if (this.stopped) return Promise.reject(new SaysoError("unavailable", "the daemon is shutting down"));
    return new Promise<Result>((resolve, reject) => {
      this.queued.push({ job, resolve: resolve as Queued["resolve"], reject, lateStarts: 0 });
      this.draining ??= this.drain();
    });
  }

  /** Whether a batch would find work of its own. */
  get isBehind(): boolean {
    return this.follower.isBehind(this.services.store.current());
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.draining;
  }

  private async drain(): Promise<void> {
    let hasMoreToJudge = false;
    while (this.queued.length > 0 || (hasMoreToJudge && !this.stopped)) {
      // Lets whatever else has arrived join the batch.
      await nextTurn();
      const taken = this.take();
      const slice = new TimeSlice();
      try {
        await this.runBatch(taken);
        this.queued = [...taken.filter(({ answered }) => !answered), ...this.queued];
        hasMoreToJudge = this.follower.hasAffectedRequests;
      } catch (error) {
        rejectAll(taken, error);
        // Upkeep takes the judging up again, so that a broken ledger is not tried without a pause.
        hasMoreToJudge = false;
      }
      if (slice.isOver) await giveWay();
    }
    this.draining = undefined;
  }

  /** A grant is saved before the transaction, so it waits a batch if an earlier job could settle its request first. */
  private take(): Queued[] {
    const taken: Queued[] = [];
    const left: Queued[] = [];
    const seen = new Set<string>();
    const deferred = new Set<string>();
    for (const queued of this.queued) {
      const { about, edit } = queued.job;
      if (about !== undefined) {
        if (edit && seen.has(about)) deferred.add(about);
        seen.add(about);
      }
      if (about !== undefined && deferred.has(about)) left.push(queued);
      else taken.push(queued);
    }
    this.queued = left;
    return taken;
  }

  private async runBatch(taken: Queued[]): Promise<void> {
    const { follower } = this;
    const { store, judge, ledger } = this.services;
    const now = this.services.now();
    this.services.routing.refresh();
    // What somebody else did to the policy is recorded before this batch changes it further.
    if (!follower.hasRecorded(store.current())) {
      await this.transact({ ofWaiters: new Map(), now, readyAt: performance.now() }, (batch) => follower.record(batch));
    }

    const edited = await this.saveEdits(taken, now);
    const live = taken.filter(({ answered }) => !answered);

    const assessor = new Assessor(judge, this.waiters, ledger.read, store.current(), now);
    const decisions = await assessSome(assessor, live.filter(isDecision));
    const beingDecided = new Set([...decisions.keys()].map(({ job }) => job.about));
    const affected = await follower.assessAffected(assessor, beingDecided);
    const others = await assessSome(
      assessor,
      live.filter((queued) => !isDecision(queued)),
    );

    await this.transact({ ofWaiters: assessor.ofWaiters, now, readyAt: performance.now() }, async (batch) => {
      // Decisions go first, so that nothing settles a request between its grant and its record.
      await runSome(batch, decisions, edited);
      await follower.record(batch);
      await follower.settleAffected(batch, affected);
      await runSome(batch, others, edited);
    });
  }

  /** Makes all the jobs' edits in one write. If that fails, those jobs are refused and the others go on. */
  private async saveEdits(taken: Queued[], now: number): Promise<Edited> {
    const edits = new Map<Queued, Edit>();
    for (const queued of taken) {
      const edit = await queued.job.edit?.(now);
      if (edit) edits.set(queued, edit);
    }
    if (edits.size === 0) return NO_EDIT;
    const all = [...edits.values()];
    try {
      const edited = await this.services.store.change({
        add: all.flatMap(({ add = [] }) => add),
        remove: all.flatMap(({ remove = [] }) => remove),
      });
      for (const queued of edits.keys()) queued.stored = true;
      return edited;
    } catch (error) {
      this.services.log.error(`the policy was not changed: ${messageOf(error)}`);
      for (const queued of edits.keys()) refuse(queued, error);
      return NO_EDIT;
    }
  }

  private async transact(prepared: Prepared, work: (batch: Batch) => Promise<void>): Promise<void> {
    const { ledger, store } = this.services;
    let batch: Batch | undefined;
    try {
      await ledger.write(async (records) => {
        // The policy's version is read with the ledger held, since the CLI may have changed and audited it meanwhile.
        await store.refresh?.();
        batch = new Batch(this.services, records, this.waiters, store.current(), prepared);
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

/** Assesses jobs for one slice. The rest wait for the next batch. */
async function assessSome(assessor: Assessor, jobs: Queued[]): Promise<ReadyJobs> {
  const slice = new TimeSlice();
  const ready: ReadyJobs = new Map();
  for (const queued of jobs) {
    const isFull = ready.size >= MAX_ASSESSED || (ready.size > 0 && slice.isOver);
    if (queued.stored || !isFull) ready.set(queued, await queued.job.assess?.(assessor));
  }
  return ready;
}

/** Runs jobs for one slice. The rest wait for the next batch. */
async function runSome(batch: Batch, ready: ReadyJobs, edited: Edited): Promise<void> {
  const slice = new TimeSlice();
  for (const [index, [queued, assessed]] of [...ready].entries()) {
    if (index > 0 && slice.isOver && !queued.stored) continue;
    try {
      const result = await queued.job.run(batch, { edited, assessed });
      if (result !== ASSESS_AGAIN) batch.onCommit.push(() => answer(queued, result));
      else if (batch.beganLate && ++queued.lateStarts >= MAX_LATE_STARTS) throw new SaysoError("unavailable", TOO_SLOW);
    } catch (error) {
      if (!(error instanceof SaysoError)) throw error;
      batch.onCommit.push(() => refuse(queued, error));
    }
  }
}

function answer(queued: Queued, result: unknown): void {
  queued.answered = true;
  queued.resolve(result);
}

function refuse(queued: Queued, error: unknown): void {
  queued.answered = true;
  queued.reject(error);
}

function rejectAll(taken: Queued[], error: unknown): void {
  const cause = `could not write the ledger: ${messageOf(error)}`;
  const unrecorded = new SaysoError("unrecorded", `the change is in the policy and stands, but sayso ${cause}`);
  for (const queued of taken) refuse(queued, queued.stored ? unrecorded : ledgerFailure(error));
}
