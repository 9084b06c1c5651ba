// Tells sessions what is due to them: at least once, and one message at a time for each session.
//
// The daemon runs this loop over its ledger, and a background process on a hub's machine runs it over that hub.
// sources/ has those two, and waking/ has the ways to reach a session.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../base/error.js";
import { isAlive } from "../base/process.js";
import type { Resume } from "../config/schema.js";
import { sessionKey } from "../model/session.js";
import type { DeliveryEnding, Envelope, Occupant } from "../protocol/continuation.js";
import { MAX_STARTING, STARTING_MS, Timing } from "./timing.js";
import { type CommandSetting, isSafeArgument, SessionHeld, startCommand } from "./waking/command.js";
import { callWebhook } from "./waking/webhook.js";

export interface DueMessage {
  /** The request that it is about. */
  id: string;
  /** Tells it from every other message, including a later one about the same request. */
  key: string;
  agent: string;
  session: string;
  sessionDir: string;
  /** Undefined if there is no way to wake the session. */
  resume?: Resume;
  /** The identity of the agent's process that parked, which has to end before a command resumes its session. */
  agentProcess?: string;
  /** For how long to try, from now. */
  allowedMs: number;
  /** The attempts that failed before this loop first saw it. */
  failures: number;
}

export interface DeliverySource {
  /** The earliest first. */
  due(): Promise<DueMessage[]>;
  /** A resume command that still runs in the message's session, whichever process started it. */
  resumedRun(message: DueMessage): Promise<Occupant | undefined>;
  /** Has the chat told that the session is busy. */
  reportBusy(message: DueMessage, occupant: Occupant, logFile: string): Promise<void>;
  /** Reads the message afresh. Undefined if it is no longer due, or if another process has the turn. */
  claim(message: DueMessage): Promise<Claim | undefined>;
}

/** The right to one attempt, which lasts until `end` or `postpone`. */
export interface Claim {
  envelope: Envelope;
  /** Notes the resume command's process, which can outlive this one. */
  started(pid: number): Promise<void>;
  end(ending: DeliveryEnding): Promise<void>;
  postpone(failures: number): Promise<void>;
}

interface LoopParts {
  setting: CommandSetting;
  warn(text: string): void;
  /** The source has failed. The message stays due. */
  onError(message: DueMessage, error: unknown): void;
}

export class DeliveryLoop {
  private readonly busySessions = new Set<string>();
  private readonly starts = pLimit(MAX_STARTING);
  private readonly timings = new Map<string, Timing>();

  constructor(
    private readonly source: DeliverySource,
    private readonly parts: LoopParts,
  ) {}

  get isDelivering(): boolean {
    return this.busySessions.size > 0;
  }

  isDeliveringTo(agent: string, session: string): boolean {
    return this.busySessions.has(sessionKey({ agent, session }));
  }

  /** Begins the attempts whose time has come, and waits for none of them. Call it several times a second. */
  async tick(): Promise<void> {
    const due = await this.source.due();
    const keys = new Set(due.map(({ key }) => key));
    for (const key of this.timings.keys()) if (!keys.has(key)) this.timings.delete(key);
    for (const message of due) {
      const timing = this.timings.get(message.key) ?? new Timing(message.allowedMs, message.failures);
      this.timings.set(message.key, timing);
      await this.reportIfBusy(message, timing);
      const session = sessionKey({ agent: message.agent, session: message.session || message.id });
      if (this.busySessions.has(session) || !timing.mayAttempt) continue;
      this.busySessions.add(session);
      this.deliver(message, timing)
        .catch((error: unknown) => this.parts.onError(message, error))
        .finally(() => this.busySessions.delete(session));
    }
  }

  /** Tells the chat once. The process is left alone, since an agent at work looks just like one that hangs. */
  private async reportIfBusy(message: DueMessage, timing: Timing): Promise<void> {
    if (!message.resume || "webhook" in message.resume || !timing.shouldReportBusy(false)) return;
    const occupant = (await this.occupantOf(message)) ?? (timing.wasHeld ? { kind: "held" } : undefined);
    // Waiting for the agent's own process ends when it is overdue, with a notice of its own.
    if (!occupant || (occupant.kind === "agent" && timing.isOverdue)) return;
    if (!timing.shouldReportBusy(occupant.kind === "resumed" && occupant.requestId === message.id)) return;
    await this.source.reportBusy(message, occupant, this.parts.setting.logFile);
    timing.reportedBusy = true;
  }

  private async deliver(message: DueMessage, timing: Timing): Promise<void> {
    const { resume } = message;
    if (!resume) return this.end(message, { event: "unconfigured" });
    if ("webhook" in resume) return this.attempt(message, resume, timing);
    if (!isSafeArgument(message.session))
      return this.end(message, { event: "failed", why: "its session's name could be taken for an option" });
    const occupant = await this.occupantOf(message);
    // Behind a run that sayso resumed, a message waits for as long as that run takes.
    if (occupant?.kind === "agent" && timing.isOverdue)
      return this.end(message, { event: "failed", why: "the agent's process is still running" });
    if (occupant) return;
    const { ended } = await this.starts(async () => {
      const ended = this.attempt(message, resume, timing);
      await Promise.race([ended, sleep(STARTING_MS, undefined, { ref: false })]);
      return { ended };
    });
    await ended;
  }

  /** Agents do not refuse a second process on a live session; they corrupt it. */
  private async occupantOf(message: DueMessage): Promise<Occupant | undefined> {
    const { agentProcess } = message;
    const run = await this.source.resumedRun(message);
    if (run || agentProcess === undefined || !isAlive(agentProcess)) return run;
    return { kind: "agent", pid: Number.parseInt(agentProcess, 10) };
  }

  private async end(message: DueMessage, ending: DeliveryEnding): Promise<void> {
    const claim = await this.source.claim(message);
    await claim?.end(ending);
  }

  private async attempt(message: DueMessage, resume: Resume, timing: Timing): Promise<void> {
    const claim = await this.source.claim(message);
    if (!claim) return;
    const error = await this.wake(message, resume, claim).catch((thrown: unknown) => thrown);
    if (error === undefined) return claim.end({ event: "delivered" });
    if (error instanceof SessionHeld && timing.planRetryWhenFree()) return claim.postpone(timing.failures);
    if (!timing.planRetry(resume)) return claim.end({ event: "failed", why: messageOf(error) });
    this.parts.warn(`could not resume ${message.agent} for request ${message.id}: ${messageOf(error)}`);
    await claim.postpone(timing.failures);
  }

  /** Resolves if the session was told. */
  private async wake({ sessionDir }: DueMessage, resume: Resume, claim: Claim): Promise<void> {
    if ("webhook" in resume) return callWebhook(resume, claim.envelope);
    const { setting, warn } = this.parts;
    const { pid, ended } = startCommand(resume.command, claim.envelope.news, sessionDir, setting);
    // The command runs whether or not its process could be noted.
    const noted = pid === undefined ? undefined : claim.started(pid).catch((error: unknown) => warn(messageOf(error)));
    await Promise.all([ended, noted]);
  }
}
