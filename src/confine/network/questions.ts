// Asks the daemon about connections. However many wait for one host, it has one post under way.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { MINUTE, SECOND } from "../../base/duration.js";
import { hasCode } from "../../base/error.js";
import { uniqueId } from "../../base/unique-id.js";
import { clip } from "../../base/visible.js";
import { SaysoClient } from "../../client/client.js";
import { LONG_POLL_SECONDS } from "../../protocol/long-poll.js";
import type { Action, ActionRequest, Answer } from "../../protocol/posts.js";
import type { CallingCommand } from "./callers.js";
import { notAllowed, notAsked, refusedBecause, stillPaused, stillWaiting } from "./sentences.js";

/** A rule that is revoked stops new connections after this long. */
const VERDICT_LIFE_MS = 3 * SECOND;
/** A daemon that was not there at the first post may be restarting, and is waited for this long. */
const RESTART_MS = 5 * SECOND;
const RETRY_PAUSE_MS = 250;
const MAX_CARDS = 10;
const MAX_QUESTIONS = 500;
/** A question that no connection has waited for in this long counts against neither limit. */
const QUESTION_LIFE_MS = 10 * MINUTE;
const COMMAND_MAX_CHARS = 100_000;

export type ConnectAction = Extract<Action, { type: "connect" }>;

/** With `once`, a person allowed it and no rule does. */
export type HostRuling = { isAllowed: true; once?: boolean } | { isAllowed: false; sentence: string };

const refusal = (sentence: string): HostRuling => ({ isAllowed: false, sentence });

/** A connection that is held. */
export interface HostAsker {
  caller: CallingCommand;
  /** Aborts when it is no longer held. */
  signal: AbortSignal;
  /** Is given what to tell the command, should the wait end now. */
  onWaiting(sentence: string): void;
}

interface HostQuestion {
  action: ConnectAction;
  screen: boolean;
  /** It stays the same until an answer has arrived, so that one which was lost on its way is given again. */
  callId: string;
  askers: Map<HostAsker, (ruling: HostRuling) => void>;
  askedAt: number;
  /** Stops the post that is under way. The card stays, and a later post collects its answer. */
  posting?: AbortController;
  /** The request whose card is up. */
  id?: string;
}

export class Questions {
  private readonly open = new Map<string, HostQuestion>();
  private readonly verdicts = new Map<string, HostRuling>();
  /** First posts take turns, so that the cards can be counted. */
  private readonly turns = pLimit(1);

  /** With `screen`, only deny and ask rules are consulted. Rejects if the asker's signal aborts first. */
  ask(action: ConnectAction, screen: boolean, asker: HostAsker): Promise<HostRuling> {
    asker.signal.throwIfAborted();
    const key = JSON.stringify([action.host, action.port, action.privateAddress, screen]);
    const known = this.verdicts.get(key);
    if (known) return Promise.resolve(known);
    const question = this.open.get(key) ?? this.add(key, action, screen);
    if (!question) return Promise.resolve(refusal(refusedBecause(action, "this session is trying too many hosts")));
    question.askedAt = Date.now();
    if (question.id) asker.onWaiting(stillWaiting(action, question.id));
    return new Promise((resolve, reject) => {
      question.askers.set(asker, resolve);
      asker.signal.addEventListener("abort", () => {
        // An approval that was collected now would be spent on nobody.
        if (question.askers.delete(asker) && question.askers.size === 0) question.posting?.abort();
        reject(asker.signal.reason);
      });
      if (!question.posting || question.posting.signal.aborted) void this.pursue(key, question, asker.caller);
    });
  }

  private add(key: string, action: ConnectAction, screen: boolean): HostQuestion | undefined {
    for (const [other, { askedAt }] of this.open) if (Date.now() > askedAt + QUESTION_LIFE_MS) this.open.delete(other);
    if (this.open.size + this.verdicts.size >= MAX_QUESTIONS) return undefined;
    const question = { action, screen, callId: uniqueId(), askers: new Map(), askedAt: Date.now() };
    this.open.set(key, question);
    return question;
  }

  private async pursue(key: string, question: HostQuestion, caller: CallingCommand): Promise<void> {
    question.posting = new AbortController();
    const { signal } = question.posting;
    const ruling = await this.postUntilAnswered(question, caller, signal).catch((error: unknown) =>
      refusal(notAsked(question.action, error)),
    );
    if (signal.aborted) return;
    this.open.delete(key);
    if (!(ruling.isAllowed && ruling.once)) {
      this.verdicts.set(key, ruling);
      setTimeout(() => this.verdicts.delete(key), VERDICT_LIFE_MS);
    }
    for (const resolve of question.askers.values()) resolve(ruling);
    question.askers.clear();
  }

  private async postUntilAnswered(
    question: HostQuestion,
    { setting }: CallingCommand,
    signal: AbortSignal,
  ): Promise<HostRuling> {
    const { ticket, cwd, stateDir } = setting;
    const { agent, session, kind, job, configFile, hub, proxy } = ticket;
    const { screen, callId } = question;
    const client = new SaysoClient({ stateDir, configFile, proxy, ...hub });
    const action = { ...question.action, forCommand: clip(ticket.command, COMMAND_MAX_CHARS) || undefined };
    const request: ActionRequest = { action, cwd, agent, session, kind, job, screen, callId, path: "" };
    const tell = (sentence: string): void => {
      for (const asker of question.askers.keys()) asker.onWaiting(sentence);
    };
    const startedAt = Date.now();
    for (;;) {
      try {
        const answer = question.id
          ? await client.ask({ ...request, wait: LONG_POLL_SECONDS }, { signal })
          : await this.turns(() => this.postFirst(client, request, question, signal));
        if (!answer)
          return refusal(refusedBecause(action, `${MAX_CARDS} other hosts are waiting for a person already`));
        if (answer.status === "allowed" || answer.status === "passed") return { isAllowed: true, once: answer.once };
        if (answer.status !== "pending") return refusal(notAllowed(action, answer));
        question.id = answer.id ?? question.id;
        tell(answer.paused ? stillPaused(action) : stillWaiting(action, answer.id));
        if (answer.paused) await client.waitWhilePaused(request, { signal });
      } catch (error) {
        const mayPass = hasCode(error, "connection_lost", "unavailable", "too_many", "no_daemon");
        if (signal.aborted || !mayPass || (!question.id && Date.now() > startedAt + RESTART_MS)) throw error;
        if (!question.id) tell(notAsked(action, error));
        await sleep(RETRY_PAUSE_MS, undefined, { signal });
      }
    }
  }

  /** Undefined if it would take one card too many. Rules still answer then, so the post is made with its card held back. */
  private async postFirst(
    client: SaysoClient,
    request: ActionRequest,
    question: HostQuestion,
    signal: AbortSignal,
  ): Promise<Answer | undefined> {
    signal.throwIfAborted();
    const isFull = [...this.open.values()].filter(({ id }) => id).length >= MAX_CARDS;
    // It is not cut short, since the card of a post that was would go uncounted.
    const answer = await client.ask({ ...request, cardAfter: isFull ? LONG_POLL_SECONDS : undefined });
    if (answer.status !== "pending" || answer.paused) return answer;
    if (isFull && answer.id) return client.withdraw(answer.id, request.callId).then(() => undefined);
    question.id = answer.id;
    return answer;
  }
}
