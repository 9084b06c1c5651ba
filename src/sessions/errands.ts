// What the daemon wants done on a session's own machine. That machine's courier comes for the list.
import { hash, randomUUID } from "node:crypto";
import type { Approvals } from "../approvals/approvals.js";
import { pause } from "../base/backoff.js";
import { MINUTE, SECOND } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { sharedRead } from "../base/shared-read.js";
import type { Ledger } from "../ledger/ledger.js";
import type { SessionName } from "../model/session.js";
import { LONG_POLL_MAX_SECONDS } from "../protocol/long-poll.js";
import type { CourierErrand, DiffResult, ErrandCall, ErrandList } from "../protocol/sessions.js";
import type { Replies } from "./replies.js";

const RECHECK_MS = 250;
/** A courier calls again as soon as it is answered, so one that has been silent for this long is gone. */
const SILENCE_MS = 5 * SECOND;
const DIFF_WITHIN_MS = 15 * SECOND;
/** After this long, the turn that a stop was meant for has met a hook, or ended. */
const INTERRUPT_WITHIN_MS = MINUTE;

interface ErrandParts {
  approvals: Pick<Approvals, "holds">;
  replies: Pick<Replies, "readyOn">;
  ledger: Pick<Ledger, "read">;
  now(): number;
}

export class Errands {
  private readonly diffs = new Map<string, { name: SessionName; resolve(result: DiffResult): void }>();
  private readonly heardAt = new Map<string, number>();
  private readonly lists = new Map<string | undefined, () => Promise<CourierErrand[]>>();
  private readonly startedAt = performance.now();
  private readonly stopping = new AbortController();

  constructor(private readonly parts: ErrandParts) {}

  /** Whether a courier is there for the machine. After a restart, each is given a moment to come back. */
  isListening(machine: string | undefined): boolean {
    return machine === undefined || performance.now() - (this.heardAt.get(machine) ?? this.startedAt) < SILENCE_MS;
  }

  /** Answers a courier. `onHeld` is called when only the wait for a change is left. */
  async answer(
    { seen, wait = 0 }: ErrandCall,
    { machine, gone, onHeld }: { machine?: string; gone: AbortSignal; onHeld?(): void },
  ): Promise<ErrandList> {
    const until = performance.now() + Math.min(wait, LONG_POLL_MAX_SECONDS) * SECOND;
    const ended = AbortSignal.any([gone, this.stopping.signal]);
    for (let isFirst = true; ; isFirst = false) {
      if (machine !== undefined) this.noteHeard(machine);
      const errands = await this.sharedListFor(machine);
      const version = hash("sha256", JSON.stringify(errands), "base64url");
      if (version !== seen || performance.now() >= until || ended.aborted) return { errands, version };
      if (isFirst) onHeld?.();
      await pause(RECHECK_MS, ended);
    }
  }

  /** CI runs come and go, so those that have fallen silent are forgotten. The one heard longest ago comes first. */
  private noteHeard(machine: string): void {
    this.heardAt.delete(machine);
    for (const [other] of this.heardAt) {
      if (this.isListening(other)) break;
      this.heardAt.delete(other);
    }
    this.heardAt.set(machine, performance.now());
  }

  /** A machine can hold hundreds of calls open, and each looks at its list again and again. An empty list takes no query. */
  private async sharedListFor(machine: string | undefined): Promise<CourierErrand[]> {
    const list = this.lists.get(machine) ?? sharedRead(() => this.listFor(machine));
    this.lists.set(machine, list);
    const errands = await list();
    if (errands.length === 0) this.lists.delete(machine);
    return errands;
  }

  /** A session has one errand for all its replies, with the id of the latest. */
  async listFor(machine: string | undefined): Promise<CourierErrand[]> {
    const { approvals, replies, ledger, now } = this.parts;
    const errands: CourierErrand[] = [];
    for (const { kind, on, at } of approvals.holds.list()) {
      if (kind !== "stop" || !on || on.machine !== machine || now() - at > INTERRUPT_WITHIN_MS) continue;
      errands.push({ kind, id: hash("sha256", JSON.stringify([on, at])), agent: on.agent, session: on.session });
    }
    for (const reply of replies.readyOn(machine)) {
      const { cwd, state } = (await ledger.read.sessions.get(reply)) ?? {};
      const isAsking = (await ledger.read.requests.countPending(reply)) > 0;
      const { id, agent, session } = reply;
      errands.push({ kind: "reply", id, agent, session, cwd, state: isAsking ? "waiting" : state });
    }
    for (const [id, { name }] of this.diffs) {
      if (name.machine !== machine) continue;
      const { cwd } = (await ledger.read.sessions.get(name)) ?? {};
      errands.push({ kind: "diff", id, agent: name.agent, session: name.session, cwd });
    }
    return errands;
  }

  /** Asks the session's machine what its latest turn has changed. Secrets are masked. */
  async diff(name: SessionName): Promise<DiffResult> {
    if (!this.isListening(name.machine)) return { unavailable: "its machine is not connected" };
    const id = randomUUID();
    let timer: NodeJS.Timeout | undefined;
    const result = await new Promise<DiffResult>((resolve) => {
      this.diffs.set(id, { name, resolve });
      timer = setTimeout(resolve, DIFF_WITHIN_MS, { unavailable: "its machine did not answer in time" }).unref();
    });
    clearTimeout(timer);
    this.diffs.delete(id);
    return "patch" in result
      ? { ...result, patch: maskText(result.patch) }
      : { unavailable: maskText(result.unavailable) };
  }

  finishDiff(id: string, machine: string | undefined, result: DiffResult): void {
    const wanted = this.diffs.get(id);
    if (!wanted || wanted.name.machine !== machine)
      throw new SaysoError("not_found", "there is no errand with that id");
    wanted.resolve(result);
  }

  /** Ends the calls that are being held, so that their couriers look for the active daemon. */
  stop(): void {
    this.stopping.abort();
    for (const { resolve } of this.diffs.values()) resolve({ unavailable: "the daemon is shutting down" });
  }
}
