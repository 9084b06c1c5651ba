// What the tools of an agent framework need from sayso during one turn. Every refusal comes back as words for the model.
import type { StdioOptions } from "node:child_process";
import { MINUTE, SECOND } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { identify } from "../base/process.js";
import type { Action, ActionRequest, Answer, CommandRequest } from "../protocol/posts.js";
import type { SaysoClient } from "./client.js";
import { confining } from "./confinement.js";
import { RunningCommand } from "./running-command.js";
import { startAllowed } from "./start.js";

/** Whose turn it is. Every request of the turn carries these fields. */
export type TurnOwner = Required<Pick<CommandRequest, "agent" | "session" | "cwd">> & Pick<CommandRequest, "kind">;

/** One call of a tool. `cwd` defaults to the turn's. */
export type ToolStep = ({ command: string } | { action: Action }) & { cwd?: string };

export interface ToolPermission {
  allowed: boolean;
  /** For the model: what happened and what to do next. */
  message: string;
}

export interface ToolOutput {
  /** For the model: the command's output, or why it did not run. */
  text: string;
  /** There only if the command ran. */
  exitCode?: number;
}

const COMMAND_TIMEOUT_MS = 10 * MINUTE;
const COMMAND_LIMITS = { graceMs: 2 * SECOND, startChars: 15_000, endChars: 15_000 };

export class AgentTurn {
  readonly session: string;
  /** Give it to the framework. It aborts when a person stops the session, when the caller aborts, and when the turn ends. */
  readonly signal: AbortSignal;
  /** Whether a person has stopped the session. */
  stopped = false;
  private readonly over = new AbortController();
  private readonly underWay = new Set<Promise<unknown>>();
  /** What `ask` has allowed and the framework still runs, by the id of its call. */
  private readonly running = new Map<string, Answer>();

  constructor(
    private readonly client: SaysoClient,
    private readonly owner: TurnOwner,
    signal?: AbortSignal,
  ) {
    this.session = owner.session;
    this.signal = signal ? AbortSignal.any([signal, this.over.signal]) : this.over.signal;
  }

  /** Asks, and runs an allowed command under bash, confined where the answer says so. `timeoutMs` counts from its start. */
  run(command: string, { timeoutMs }: { timeoutMs?: number } = {}): Promise<ToolOutput> {
    return this.track(async () => {
      const { client, owner, signal } = this;
      const request = { ...owner, command, ...(await confining(client.stateDir, owner)) };
      const answer = await this.decide(request, signal);
      if (answer.status !== "allowed") return { text: answer.message };
      return this.perform(answer, async () => {
        const limitMs = timeoutMs || COMMAND_TIMEOUT_MS;
        const stdio: StdioOptions = ["ignore", "pipe", "pipe"];
        const bash = startAllowed(client, request, answer, { stdio, detached: true, owner: identify(process.pid) });
        const running = new RunningCommand(bash, { ...COMMAND_LIMITS, timeoutMs: limitMs });
        const stop = (): void => running.stop();
        signal.addEventListener("abort", stop);
        const exitCode = await running.done.finally(() => signal.removeEventListener("abort", stop));
        const note = running.timedOut ? `\nsayso ended this command after ${limitMs / SECOND} s.` : "";
        return { text: running.output + note, exitCode };
      }).catch((error: unknown) => {
        signal.throwIfAborted();
        return { text: `sayso could not start this command: ${messageOf(error)}` };
      });
    });
  }

  /** Asks, and calls `work` if the action is allowed. It gives what `work` gives, or else the reason for the model. */
  act<Result>(action: Action, work: () => Result | Promise<Result>): Promise<Result | string> {
    return this.track(async () => {
      const answer = await this.decide({ ...this.owner, action }, this.signal);
      return answer.status === "allowed" ? this.perform(answer, work) : answer.message;
    });
  }

  /** Only asks, for a tool that the framework runs by itself. Call `finished` with the same `id` when that has ended. */
  ask(
    { cwd = this.owner.cwd, ...step }: ToolStep,
    call: { id: string; signal?: AbortSignal },
  ): Promise<ToolPermission> {
    return this.track(async () => {
      const signal = call.signal ? AbortSignal.any([call.signal, this.signal]) : this.signal;
      const answer = await this.decide({ ...step, ...this.owner, cwd }, signal);
      const allowed = answer.status === "allowed";
      if (allowed) this.running.set(call.id, answer);
      return { allowed, message: answer.message };
    });
  }

  /** Lets `sayso undo` tell the changes of that call from later ones. */
  async finished(id: string): Promise<void> {
    const answer = this.running.get(id);
    this.running.delete(id);
    if (answer) await this.client.finished(answer);
  }

  /** What people have said to the session since the last call, or "". It counts as delivered, so the model must get it. */
  async takeReplies(): Promise<string> {
    const { client, owner, signal } = this;
    // Replies that cannot be had go on waiting, and those that cannot be reported come again.
    const replies = await client.takeReplies(owner, { signal }).catch(() => []);
    await client.reportReplies(replies, { event: "delivered" }, { signal }).catch(() => undefined);
    return replies.map(({ text }) => text).join("\n\n");
  }

  /** Resolves once its requests are withdrawn and its commands have ended. An aborted framework does not wait for its tools. */
  async close(): Promise<void> {
    this.over.abort();
    await Promise.allSettled(this.underWay);
    await Promise.all([...this.running.keys()].map((id) => this.finished(id)));
  }

  /** A failure is a denial, since frameworks hide an error's cause from the model, or go ahead in spite of it. */
  private async decide(request: CommandRequest | ActionRequest, signal: AbortSignal): Promise<Answer> {
    const answer = await this.client.wait(request, { signal }).catch((error: unknown): Answer => {
      signal.throwIfAborted();
      const message = `sayso did not allow this: ${messageOf(error)}\nTell the user; do not try to do it another way.`;
      return { status: "denied", message };
    });
    if (answer.stopped) {
      this.stopped = true;
      this.over.abort();
    }
    return answer;
  }

  private async perform<Result>(answer: Answer, work: () => Result | Promise<Result>): Promise<Result> {
    try {
      this.signal.throwIfAborted();
      return await work();
    } finally {
      await this.client.finished(answer);
    }
  }

  private track<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = call().finally(() => this.underWay.delete(result));
    this.underWay.add(result);
    return result;
  }
}
