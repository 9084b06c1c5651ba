import pRetry from "p-retry";
import type { Logger } from "pino";
import type { Approvals } from "../approvals/approvals.js";
import { type DeliveryReport, forgetRunner, recordFailedAttempt, recordRunner } from "../approvals/continuation.js";
import { SECOND } from "../base/duration.js";
import { hasCode, messageOf } from "../base/error.js";
import { identify, isAlive } from "../base/process.js";
import type { Routing } from "../config/routing.js";
import type { Resume } from "../config/schema.js";
import type { Continuation } from "../ledger/continuations.js";
import type { Ledger } from "../ledger/ledger.js";
import { plainText } from "../model/message.js";
import type { Request } from "../model/request.js";
import type { Envelope, Occupant } from "../protocol/continuation.js";
import { reasonToGiveUp, startAttempt } from "./attempt.js";
import { type CommandSetting, SessionHeld } from "./command.js";
import { busyNoticeOf, envelopeOf, newsOf, noticeOf } from "./news.js";
import { StartLimit } from "./start-limit.js";
import { allowedMsOf, Timing } from "./timing.js";

export interface ResumerParts {
  approvals: Pick<Approvals, "abandon" | "endDelivery">;
  ledger: Pick<Ledger, "read" | "write">;
  routing: Routing;
  log: Logger;
  now(): number;
}

/** Delivers the continuations of the daemon's own machine: at least once, one at a time per session. */
export class Resumer {
  private readonly busySessions = new Set<string>();
  private readonly starts = new StartLimit();
  private timings = new Map<string, Timing>();

  constructor(
    private readonly parts: ResumerParts,
    private readonly setting: CommandSetting,
  ) {}

  async tick(): Promise<void> {
    const { ledger, log } = this.parts;
    for (const { request_id, process } of await ledger.read.continuations.awaitingResult()) {
      if (process !== null && !isAlive(process)) await this.parts.approvals.abandon(request_id, process);
    }
    for (const [continuation, timing] of await this.due()) {
      const { request_id, agent, session } = continuation;
      await this.reportIfBusy(continuation, timing);
      const key = JSON.stringify([agent, session || request_id]);
      if (this.busySessions.has(key) || !timing.mayAttempt) continue;
      this.busySessions.add(key);
      this.deliver(continuation, timing)
        .catch((error: unknown) => log.error(`continuation of ${request_id}: ${messageOf(error)}`))
        .finally(() => this.busySessions.delete(key));
    }
  }

  /** Every continuation that is due, with its timing. */
  private async due(): Promise<[Continuation, Timing][]> {
    const { ledger, now } = this.parts;
    const timings = new Map<string, Timing>();
    const due: [Continuation, Timing][] = [];
    for (const continuation of await ledger.read.continuations.due()) {
      // A request can become due twice: with its decision, and with its result.
      const key = `${continuation.request_id} ${continuation.give_up_at}`;
      let timing = this.timings.get(key);
      if (!timing) {
        const request = await ledger.read.requests.get(continuation.request_id);
        if (!request) continue;
        timing = new Timing(allowedMsOf(continuation, request, now()));
      }
      timings.set(key, timing);
      due.push([continuation, timing]);
    }
    this.timings = timings;
    return due;
  }

  /** Tells the chat once. The process is left alone, since an agent at work looks just like one that hangs. */
  private async reportIfBusy(continuation: Continuation, timing: Timing): Promise<void> {
    const { ledger, routing, log } = this.parts;
    if (!timing.shouldReportBusy(continuation.runner !== null)) return;
    const resume = routing.resume(continuation.agent);
    const occupant = resume && "command" in resume && ((await this.occupantOf(continuation)) ?? timing.holder);
    // Waiting for the agent's own process ends when it is overdue, with a notice of its own.
    if (!occupant || (timing.isOverdue && occupant.resumedFor === undefined)) return;
    const request = await ledger.read.requests.get(continuation.request_id);
    if (!request) return;
    const notice = busyNoticeOf(request, newsOf(request, continuation), occupant, this.setting.logFile);
    await ledger.write(({ cards }) => cards.add(routing.addresses(request.agent), { notice }));
    timing.reportedBusy = true;
    log.warn(plainText(notice));
  }

  private async deliver(continuation: Continuation, timing: Timing): Promise<void> {
    const { routing } = this.parts;
    const resume = continuation.session === "" ? undefined : routing.resume(continuation.agent);
    if (!resume || "webhook" in resume) return this.send(continuation, timing, resume);
    const occupant = await this.occupantOf(continuation);
    const failure = reasonToGiveUp(continuation.session, occupant, timing);
    if (failure) return this.giveUp(continuation, failure);
    if (!occupant) await this.starts.run(() => this.send(continuation, timing, resume));
  }

  /** Makes one attempt, and records how it went. */
  private async send(seen: Continuation, timing: Timing, resume: Resume | undefined): Promise<void> {
    const { ledger, log } = this.parts;
    const { continuation, request } = (await this.reload(seen)) ?? {};
    if (!continuation || !request) return;
    const envelope = await envelopeOf(request, continuation, ledger.read.requests);
    const { news } = envelope;
    if (!resume) return this.finish({ request, sent: continuation, notice: noticeOf(request, news) });
    const error = await this.attempt(resume, continuation, envelope).catch((thrown: unknown) => thrown);
    if (error === undefined) return this.finish({ request, sent: continuation });
    if (error instanceof SessionHeld && timing.planRetryWhenFree()) {
      return this.persist(() => ledger.write((records) => forgetRunner(records, request.id)));
    }
    const failure = messageOf(error);
    const attempts = continuation.attempts + 1;
    if (!timing.planRetry(resume, attempts))
      return this.finish({ request, sent: continuation, failure, notice: noticeOf(request, news, failure) });
    log.warn(`could not resume ${request.agent} for request ${request.id}: ${failure}`);
    await this.persist(() => ledger.write((records) => recordFailedAttempt(records, request.id, attempts)));
  }

  private async giveUp(seen: Continuation, failure: string): Promise<void> {
    const { continuation, request } = (await this.reload(seen)) ?? {};
    if (!continuation || !request) return;
    const notice = noticeOf(request, newsOf(request, continuation), failure);
    await this.finish({ request, sent: continuation, failure, notice });
  }

  /** Undefined if it has been collected or changed since it was read. A change is taken up by the next tick. */
  private async reload(seen: Continuation): Promise<{ continuation: Continuation; request: Request } | undefined> {
    const { continuations, requests } = this.parts.ledger.read;
    const [continuation, request] = [await continuations.get(seen.request_id), await requests.get(seen.request_id)];
    const isSame = continuation?.state === "due" && continuation.give_up_at === seen.give_up_at;
    return isSame && request ? { continuation, request } : undefined;
  }

  private async attempt(resume: Resume, { request_id, session_dir }: Continuation, envelope: Envelope): Promise<void> {
    const { ledger, now } = this.parts;
    const { pid, ended } = startAttempt(resume, envelope, { ...this.setting, cwd: session_dir }, now());
    if (pid === undefined) return ended;
    const runner = identify(pid);
    const recorded = ledger.write((records) => recordRunner(records, request_id, runner));
    await Promise.all([ended, recorded.catch(() => undefined)]);
  }

  /** Agents do not refuse a second process on a live session; they corrupt it. */
  private async occupantOf({ agent, session, mode, process }: Continuation): Promise<Occupant | undefined> {
    const { ledger } = this.parts;
    for (const { request_id, runner } of await ledger.read.continuations.running(agent, session)) {
      if (runner !== null && isAlive(runner)) return { pid: Number.parseInt(runner, 10), resumedFor: request_id };
      await ledger.write((records) => forgetRunner(records, request_id));
    }
    const isAgentRunning = mode === "decision" && process !== null && isAlive(process);
    return isAgentRunning ? { pid: Number.parseInt(process, 10) } : undefined;
  }

  private finish(report: DeliveryReport): Promise<void> {
    return this.persist(() => this.parts.approvals.endDelivery(report));
  }

  /** While the ledger cannot be written, the session stays busy, rather than being resumed again and again. */
  private persist(write: () => Promise<void>): Promise<void> {
    const onFailedAttempt = (error: unknown): void => {
      // This daemon is no longer the active one, and the next will find the continuation still due.
      if (hasCode(error, "unavailable")) throw error;
    };
    return pRetry(write, {
      onFailedAttempt,
      forever: true,
      minTimeout: 200,
      maxTimeout: 5 * SECOND,
      randomize: true,
      unref: true,
    });
  }
}
