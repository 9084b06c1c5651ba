// One attempt to bring a session its replies: into its idle terminal, or by resuming it once it has ended.
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { SECOND } from "../../base/duration.js";
import { messageOf } from "../../base/error.js";
import { homeDir } from "../../base/state-dir.js";
import type { News } from "../../protocol/continuation.js";
import { type CourierErrand, REPLY_LEASE_MS, REPLY_MARK, type ReplyReport } from "../../protocol/sessions.js";
import { markReply } from "../../snapshots/standing.js";
import { SessionTurn } from "../sources/session-turn.js";
import { isSafeArgument, SessionHeld, startCommand } from "../waking/command.js";
import type { ParkedRun } from "../waking/parked-run.js";
import { callWebhook } from "../waking/webhook.js";
import { type Mods, OrderLost } from "./mods.js";
import type { CourierPrograms, ErrandSource, ProgramWays } from "./parts.js";
import { loadRun, type RunRecord } from "./run-record.js";

const WORKING = "it is working, and gets this with its next step";
const RESUMING = "it is being resumed, and gets this next";
/** The pauses between them add up to half a minute, which outlasts a restart of the receiver. */
const WEBHOOK_RETRIES = 5;
const LOOK_MS = 200;
const HELD_PAUSE_MS = 5 * SECOND;

interface DeliveryParts {
  stateDir: string;
  source: ErrandSource;
  programs: CourierPrograms;
  mods: Mods;
}

type ResumeMeans = NonNullable<Awaited<ReturnType<ErrandSource["meansFor"]>>>;

export class ReplyDelivery {
  private readonly ways: ProgramWays | undefined;

  constructor(
    private readonly errand: CourierErrand & { kind: "reply" },
    private readonly run: RunRecord | undefined,
    private readonly parts: DeliveryParts,
  ) {
    this.ways = run && parts.programs.get(run.program);
  }

  /** Resolves with what the replies wait for, if they were left where they are. */
  async attempt(): Promise<string | undefined> {
    const { errand, run, ways } = this;
    const refusal = this.parts.source.refusal?.();
    if (refusal) return this.fail(refusal);
    const seemsBusy = errand.state === "working" || errand.state === "waiting";
    if (!run?.process || !ways) {
      // Only its reports tell whether such a session is at work, and some agents send none.
      if (seemsBusy) return WORKING;
      return this.resume((why) => (errand.state ? this.fail(why) : `it gets this with its next step, since ${why}`));
    }
    const holder = await ways.find(run, seemsBusy, this.parts.mods).catch((error: unknown) => messageOf(error));
    if (typeof holder === "string") return holder;
    if (!holder) return this.resume((why) => this.fail(`it has ended, and ${why}`));
    if (holder.isWorking) {
      // The hook after the tool that is running can then carry it, ahead of the model's next choice.
      markReply(this.parts.stateDir, errand, run.process);
      return WORKING;
    }
    if (holder.submit) return this.hand("in its terminal", holder.submit);
    return `${holder.obstacle}. It gets this with its next turn`;
  }

  private async resume(refuse: (why: string) => Promise<undefined> | string): Promise<string | undefined> {
    const { agent, session } = this.errand;
    let means: ResumeMeans | undefined;
    let limits: ParkedRun | undefined;
    try {
      means = await this.parts.source.meansFor({ agent, session });
      if (!means) throw new Error(`${agent} has no resume entry in its machine's config`);
      limits = this.limitsFor("command" in means.resume ? means.resume.command : []);
    } catch (error) {
      return refuse(`it cannot be resumed: ${messageOf(error)}`);
    }
    const { resume, setting, cwd = homeDir() } = means;
    const newsOf = (message: string): News => ({
      id: this.errand.id,
      agent,
      session,
      status: "reply",
      reason: null,
      message,
    });
    if ("webhook" in resume) {
      const messageId = `reply_${this.errand.id}`;
      const call = (text: string): Promise<void> => callWebhook(resume, { news: newsOf(text), command: "", messageId });
      return this.hand("to its webhook", (text) => pRetry(() => call(text), { retries: WEBHOOK_RETRIES, unref: true }));
    }
    const env = { ...setting.env, SAYSO_REPLY: this.errand.id };
    return this.inTurn(async (started) =>
      this.hand("by resuming it", (text) => {
        const command = startCommand(resume.command, newsOf(text), this.run?.cwd ?? cwd, { ...setting, env }, limits);
        started(command);
        return this.untilPrompted(command.ended);
      }),
    );
  }

  /** Throws the reason if the resumed run could have more freedom than the session had. A webhook's entry is empty. */
  private limitsFor(entry: string[]): ParkedRun | undefined {
    if (entry.length > 0 && !isSafeArgument(this.errand.session))
      throw new Error("its name could be taken for an option");
    if (this.run && this.ways) return this.ways.limits(this.run, entry);
    const { programs } = this.parts;
    const isHooked = programs.has(this.errand.agent) || [...programs.values()].some((ways) => ways.isStartedBy(entry));
    if (isHooked) throw new Error("sayso did not see how it was started");
    return undefined;
  }

  /** Parked requests resume the session too. The turn is kept until the command has ended, which can take hours. */
  private async inTurn(
    work: (started: (command: ReturnType<typeof startCommand>) => void) => Promise<undefined>,
  ): Promise<string | undefined> {
    const { errand, run } = this;
    const { stateDir, source } = this.parts;
    const turn = new SessionTurn(stateDir, errand.agent, errand.session).prepare();
    if (!turn.take(errand.id)) return RESUMING;
    let ended: Promise<unknown> = Promise.resolve();
    try {
      if ((await source.isResuming?.(errand)) || loadRun(stateDir, errand)?.turn !== run?.turn) return RESUMING;
      return await work((command) => {
        ended = command.ended.catch(() => undefined);
        if (command.pid !== undefined) turn.record("command", errand.id, command.pid);
      });
    } finally {
      void ended.then(() => turn.release()).catch(() => undefined);
    }
  }

  /** The run has the text once its hook has noted a new turn, or once it has ended well. */
  private async untilPrompted(ended: Promise<void>): Promise<void> {
    const hasBegun = (): boolean => loadRun(this.parts.stateDir, this.errand)?.turn !== this.run?.turn;
    let timer: NodeJS.Timeout | undefined;
    const begun = new Promise<void>((resolve) => {
      timer = setInterval(() => hasBegun() && resolve(), LOOK_MS).unref();
    });
    try {
      await Promise.race([begun, ended]);
    } catch (error) {
      if (!hasBegun()) throw error;
    } finally {
      clearInterval(timer);
    }
  }

  /** Takes the replies, keeps their lease for as long as `send` takes, and reports how that went. */
  private async hand(how: string, send: (text: string) => Promise<void>): Promise<undefined> {
    const replies = await this.parts.source.take(this.errand);
    if (replies.length === 0) return;
    const text = REPLY_MARK + replies.map((reply) => reply.text).join("\n\n");
    const renew = (): Promise<void> => this.report(replies, { event: "trying" });
    await renew();
    const timer = setInterval(() => renew().catch(() => undefined), REPLY_LEASE_MS / 3).unref();
    let report: ReplyReport = { event: "delivered", why: how };
    try {
      await send(this.ways?.asText(text) ?? text);
    } catch (error) {
      // The replies stay taken meanwhile, which spaces the attempts out.
      if (error instanceof SessionHeld) await sleep(HELD_PAUSE_MS, undefined, { ref: false });
      const mayPass = error instanceof SessionHeld || error instanceof OrderLost;
      report = { event: mayPass ? "waiting" : "failed", why: messageOf(error) };
    }
    clearInterval(timer);
    await this.report(replies, report);
  }

  private async fail(why: string): Promise<undefined> {
    const replies = await this.parts.source.take(this.errand);
    // The call may have waited out a hub's restart. The cause was found for this errand, and later replies get their own look.
    const known = replies.findIndex(({ id }) => id === this.errand.id) + 1;
    await this.report(replies.slice(0, known), { event: "failed", why });
    await this.report(replies.slice(known), { event: "waiting" });
  }

  private async report(replies: readonly { id: string }[], report: ReplyReport): Promise<void> {
    for (const { id } of replies) await this.parts.source.reportReply(id, report);
  }
}
