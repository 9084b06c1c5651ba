import type { Approvals } from "../approvals/approvals.js";
import type { Request } from "../approvals/request.js";
import { backoffMs } from "../cards/backoff.js";
import { plainText } from "../cards/message.js";
import { messageOf } from "../client/error.js";
import { MINUTE, SECOND } from "../config/duration.js";
import type { Resume } from "../config/schema.js";
import type { Continuation } from "../ledger/continuations.js";
import { type CommandSetting, isSafeArgument, startCommand } from "./command.js";
import { type News, newsOf, noticeOf } from "./news.js";
import { identify, isAlive } from "./process.js";
import { callWebhook } from "./webhook.js";

// A webhook is tried until the outcome lapses. A command is not: each attempt may cost a model call.
const MAX_COMMAND_ATTEMPTS = 6;

/** How a continuation ended. With `chat`, the session was not told, and the chat is. */
type Ending = { outcome: "delivered"; chat?: true } | { outcome: "failed"; failure: string };

/** Delivers continuations: at least once, one at a time per session. */
export class Resumer {
  private readonly busySessions = new Set<string>();

  constructor(
    private readonly approvals: Approvals,
    private readonly setting: CommandSetting,
  ) {}

  async tick(): Promise<void> {
    const { ledger, now, log } = this.approvals.services;
    for (const { request_id, process } of await ledger.read.continuations.awaitingResult()) {
      if (process !== null && !isAlive(process)) await this.approvals.abandon(request_id, process);
    }
    for (const { request_id, agent, session } of await ledger.read.continuations.due(now())) {
      const key = JSON.stringify([agent, session || request_id]);
      if (this.busySessions.has(key)) continue;
      this.busySessions.add(key);
      this.deliver(request_id)
        .catch((error: unknown) => log.error(`continuation of ${request_id}: ${messageOf(error)}`))
        .finally(() => this.busySessions.delete(key));
    }
  }

  private async deliver(id: string): Promise<void> {
    const { ledger, routing, now } = this.approvals.services;
    const [continuation, request] = [await ledger.read.continuations.get(id), await ledger.read.requests.get(id)];
    if (continuation?.state !== "due" || continuation.next_at > now() || !request) return;
    const news = newsOf(request, continuation);
    const resume = request.session === undefined ? undefined : routing.resume(request.agent);
    if (!resume) return this.finish(request, continuation, news, { outcome: "delivered", chat: true });
    if ("command" in resume) {
      const failure = isSafeArgument(continuation.session)
        ? undefined
        : "its session's name could be taken for an option";
      if (failure) return this.finish(request, continuation, news, { outcome: "failed", failure });
      if (await this.isRunning(continuation)) {
        if (now() < continuation.give_up_at) return;
        return this.finish(request, continuation, news, {
          outcome: "failed",
          failure: "the agent's process is still running",
        });
      }
    }
    const failure = await this.attempt(resume, request, continuation, news).then(() => undefined, messageOf);
    if (failure === undefined) return this.finish(request, continuation, news, { outcome: "delivered" });
    const attempts = continuation.attempts + 1;
    const exhausted = now() >= continuation.give_up_at || ("command" in resume && attempts >= MAX_COMMAND_ATTEMPTS);
    if (exhausted) return this.finish(request, continuation, news, { outcome: "failed", failure });
    this.approvals.services.log.warn(`could not resume ${request.agent} for request ${id}: ${failure}`);
    const next_at = Math.min(now() + backoffMs(attempts, SECOND, 10 * MINUTE), continuation.give_up_at);
    await this.persist(() =>
      ledger.write(({ continuations }) => continuations.update(id, { attempts, next_at, runner: null })),
    );
  }

  private async attempt(resume: Resume, request: Request, continuation: Continuation, news: News): Promise<void> {
    const { ledger, now } = this.approvals.services;
    if ("webhook" in resume) {
      const command = await ledger.read.requests.rawCommand(request);
      const what = continuation.result === null ? "outcome" : "result";
      return callWebhook(resume, `msg_${request.id}_${request.createdAt}_${what}`, { ...news, command }, now());
    }
    const { pid, ended } = startCommand(resume.command, news, continuation.session_dir, this.setting);
    const recorded = ledger.write(({ continuations }) =>
      continuations.update(request.id, { runner: pid ? identify(pid) : null }),
    );
    await Promise.all([ended, recorded.catch(() => undefined)]);
  }

  /** Agents do not refuse a second process on a live session; they corrupt it. */
  private async isRunning({ agent, session, mode, process }: Continuation): Promise<boolean> {
    const { ledger } = this.approvals.services;
    if (mode === "decision" && process !== null && isAlive(process)) return true;
    for (const { request_id, runner } of await ledger.read.continuations.running(agent, session)) {
      if (runner !== null && isAlive(runner)) return true;
      await ledger.write(({ continuations }) => continuations.update(request_id, { runner: null }));
    }
    return false;
  }

  private async finish(request: Request, sent: Continuation, news: News, ending: Ending): Promise<void> {
    const { routing, log } = this.approvals.services;
    const failure = ending.outcome === "failed" ? ending.failure : undefined;
    const record = (): Promise<void> =>
      this.approvals.queue.push({
        async run(batch) {
          const { continuations } = batch.records;
          // Meanwhile the outcome may have been collected, perhaps by a process that now has a result to deliver.
          const row = await continuations.get(request.id);
          const same = row?.state === "due" && row.mode === sent.mode && row.result === sent.result;
          const forChat = same && (ending.outcome === "failed" || ending.chat);
          await continuations.update(
            request.id,
            same ? { state: "done", runner: null, result: null } : { runner: null },
          );
          await batch.forgetRawCommand(request.id);
          const why =
            failure ??
            (forChat ? "to the chat, as there is no session or no resume for it" : "the session was resumed");
          batch.audit(request, { event: "continuation", outcome: ending.outcome, why });
          if (!forChat) return;
          const notice = noticeOf(request, news, failure);
          await batch.records.cards.add(routing.addresses(request.agent), { notice });
          batch.onCommit.push(() => log[failure ? "error" : "info"](plainText(notice)));
        },
      });
    await this.persist(record);
  }

  /** While the ledger cannot be written, the session stays busy, rather than being resumed again and again. */
  private async persist(write: () => Promise<void>): Promise<void> {
    for (let failures = 1; ; failures++) {
      try {
        return await write();
      } catch {
        await new Promise((resolve) => setTimeout(resolve, backoffMs(failures, 200, 5 * SECOND)).unref());
      }
    }
  }
}
