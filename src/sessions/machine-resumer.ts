// A machine's half of resuming through a hub: it waits for one request's news, and delivers it by its own config.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pause } from "../base/backoff.js";
import { DAY, SECOND } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { isAlive } from "../base/process.js";
import type { ResumerOrder } from "../client/resumer-process.js";
import type { Resume } from "../config/schema.js";
import type { ContinuationAnswer, ContinuationReport, DueContinuation, Occupant } from "../protocol/continuation.js";
import { reasonToGiveUp, startAttempt } from "./attempt.js";
import { type CommandSetting, SessionHeld } from "./command.js";
import type { HubLine } from "./hub-line.js";
import type { SessionTurn } from "./session-turn.js";
import { Timing } from "./timing.js";

/** Proxies commonly cut a connection that has been silent for a minute. */
const HOLD_SECONDS = 45;
/** While it delivers, it calls this often, so that the hub does not take it for dead. */
const CALL_EVERY_MS = 5 * SECOND;
const POLL_MS = 200;

/** How this machine resumes the session. */
export interface Means {
  resume: Resume;
  setting: CommandSetting;
  turn: SessionTurn;
}

/** Follows the request until the hub says that it is done. `process` is the identity of the order's `pid`. */
export async function follow(line: HubLine, order: ResumerOrder, process?: string, means?: Means): Promise<void> {
  let runner = order.resume === "result" ? process : undefined;
  let answer: ContinuationAnswer = { status: "waiting" };
  while (answer.status !== "done") {
    if (answer.status === "due") {
      const agentProcess = order.resume === "decision" ? process : undefined;
      if (means) await new Attempts(line, answer, means, { cwd: order.sessionDir, agentProcess }).run();
      else await line.call({ report: { event: "unconfigured", messageId: answer.messageId } });
      answer = await line.call();
    } else if (runner !== undefined && !isAlive(runner)) {
      answer = await line.call({ report: { event: "abandoned" } });
      runner = undefined;
    } else {
      answer = await awaitNews(line, runner);
    }
  }
}

/** Stops waiting early if the process that is to report a result ends. */
async function awaitNews(line: HubLine, runner: string | undefined): Promise<ContinuationAnswer> {
  const ended = new AbortController();
  const watch = runner === undefined ? undefined : setInterval(() => isAlive(runner) || ended.abort(), SECOND);
  try {
    return await line.call({ wait: HOLD_SECONDS }, ended.signal);
  } catch (error) {
    if (ended.signal.aborted) return { status: "waiting" };
    throw error;
  } finally {
    clearInterval(watch);
  }
}

/** The attempts to deliver one piece of news. */
class Attempts {
  private readonly timing: Timing;
  private calledAt = performance.now();

  constructor(
    private readonly line: HubLine,
    private readonly due: DueContinuation,
    private readonly means: Means,
    private readonly session: { cwd: string; agentProcess?: string },
  ) {
    this.timing = new Timing(due.allowedMs);
  }

  /** Resolves once the hub has heard how it ended, or the news has stopped being due. */
  async run(): Promise<void> {
    const { line, timing } = this;
    const { resume, turn, setting } = this.means;
    const { news } = this.due;
    // The pause is uneven, so that two processes that have given way to each other do not meet again.
    for (let attempts = 0; ; await sleep(POLL_MS * (0.5 + Math.random()))) {
      const occupant = "command" in resume ? this.occupant() : undefined;
      const why = "command" in resume ? reasonToGiveUp(news.session ?? "", occupant, timing) : undefined;
      if (why) return this.end(why);
      const isTimeToCall = performance.now() - this.calledAt >= CALL_EVERY_MS;
      if (isTimeToCall && !(await this.isStillDue(occupant ?? timing.holder))) return;
      if (occupant || !timing.mayAttempt || !turn.take(line.id)) continue;
      try {
        // The run that had the turn before may have come for this outcome itself.
        if (!(await this.isStillDue())) return;
        const error = await this.attempt().catch((thrown: unknown) => thrown);
        if (error instanceof SessionHeld && timing.planRetryWhenFree()) continue;
        const failure = error === undefined ? undefined : messageOf(error);
        if (failure === undefined || !timing.planRetry(resume, ++attempts)) return await this.end(failure);
        logTrouble(setting.logFile, `could not resume ${news.agent} for request ${line.id}: ${failure}`);
      } finally {
        turn.release();
      }
    }
  }

  private async end(why: string | undefined): Promise<void> {
    const { messageId } = this.due;
    await this.line.call({ report: why ? { event: "failed", messageId, why } : { event: "delivered", messageId } });
  }

  /** Agents do not refuse a second process on a live session; they corrupt it. */
  private occupant(): Occupant | undefined {
    const { agentProcess } = this.session;
    const isRunning = agentProcess !== undefined && isAlive(agentProcess);
    const own = isRunning ? { pid: Number.parseInt(agentProcess, 10) } : undefined;
    return this.means.turn.occupant() ?? own;
  }

  private async attempt(): Promise<void> {
    const { resume, setting } = this.means;
    const { pid, ended } = startAttempt(resume, this.due, { ...setting, cwd: this.session.cwd }, Date.now());
    const over = new AbortController();
    const watching = this.watch(pid, over.signal).catch((error: unknown) =>
      logTrouble(setting.logFile, messageOf(error)),
    );
    // The command does not keep this process alive, and its end has yet to be reported.
    const alive = pause(20 * DAY, over.signal);
    await Promise.all([ended.finally(() => over.abort()), watching, alive]);
  }

  /** Keeps in touch with the hub until the attempt is over. Once the agent has collected, nothing is left to tell. */
  private async watch(pid: number | undefined, over: AbortSignal): Promise<void> {
    if (pid !== undefined) this.means.turn.record("command", this.line.id, pid);
    const occupant = pid === undefined ? undefined : { pid, resumedFor: this.line.id };
    do await pause(CALL_EVERY_MS, over);
    while (!over.aborted && (await this.isStillDue(occupant)));
  }

  /** Asks the hub, and has the chat told once of a process that has long stood in the way. */
  private async isStillDue(occupant?: Occupant): Promise<boolean> {
    const { messageId } = this.due;
    let report: ContinuationReport | undefined;
    if (occupant && this.timing.shouldReportBusy(occupant.resumedFor === this.line.id)) {
      report = { event: "busy", messageId, occupant, logFile: this.means.setting.logFile };
      this.timing.reportedBusy = true;
    }
    const answer = await this.line.call({ report });
    this.calledAt = performance.now();
    return answer.status === "due" && answer.messageId === messageId;
  }
}

/** A background process has no other output. */
export function logTrouble(logFile: string, text: string): void {
  try {
    appendFileSync(logFile, `sayso: ${text}\n`, { mode: 0o600 });
  } catch {
    // The chat is still told, by this process's report or by its silence.
  }
}
