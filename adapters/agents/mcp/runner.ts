import { statSync } from "node:fs";
import { formatDuration } from "../../../src/base/duration.js";
import { messageOf } from "../../../src/base/error.js";
import { identify } from "../../../src/base/process.js";
import { ciSession } from "../../../src/client/ci-session.js";
import type { SaysoClient } from "../../../src/client/client.js";
import { confining, noticeOnce } from "../../../src/client/confinement.js";
import { RunningCommand } from "../../../src/client/running-command.js";
import { startAllowed } from "../../../src/client/start.js";
import type { Answer, CommandRequest } from "../../../src/protocol/posts.js";
import { refusalFor } from "../refusal.js";
import { STOPPED_TO_SAY, userWords } from "../user-words.js";

export interface Result {
  status: "finished" | "running" | "pending" | "denied" | "expired" | "error";
  /** For the model. */
  message: string;
  id?: string;
  exitCode?: number;
  /** There when an earlier call started the run that this result is about. */
  startedAt?: string;
}

interface StartedCommand {
  command: RunningCommand;
  /** Unlike the command's own, it never rejects. */
  done: Promise<number>;
}

/** A command is killed at once, since this server exits as soon as its client has gone. */
const COMMAND_LIMITS = { graceMs: 0, startChars: 0, endChars: 100_000 };
const CANNOT_START = 127;
/** A command that was allowed at the last moment still gets this long to finish within its call. */
const LEAST_WATCH_MS = 2000;
const REPEAT = "Call this tool again with the same command, cwd and purpose";
/** Most clients do not say whether a subagent calls. */
const PASS_ON = "[If you are a subagent, give that message word for word to the agent that started you.]";

/** Asks, runs and reports, each call within `holdMs`. Repeating a call carries on where the last one stopped. */
export class Runner {
  /** Commands that outlasted their call. */
  private readonly unreported = new Map<string, StartedCommand>();
  private readonly running = new Set<RunningCommand>();
  /** What the user is to be told with the next command that runs. */
  private readonly notices: string[] = [];

  constructor(
    private readonly client: SaysoClient,
    private readonly holdMs: number,
  ) {}

  /** A subagent that shares this server must not be given what a person has said to the session. */
  async call(request: CommandRequest, limitMs: number, signal: AbortSignal, isSubagent = false): Promise<Result> {
    const heard: { answer?: Answer } = {};
    const result = await this.attempt(request, limitMs, signal, heard);
    const { agent, session = ciSession(process.env) } = request;
    if (!heard.answer?.hasReplies || !session || isSubagent) return result;
    const replies = await this.client.takeReplies({ agent, session }, { signal }).catch(() => []);
    if (replies.length === 0) return result;
    // The result is sent in this turn of the event loop, unless the call has been cancelled.
    setImmediate(() => {
      this.client.reportReplies(replies, { event: signal.aborted ? "waiting" : "delivered" }).catch(() => undefined);
    });
    const message = heard.answer.stopped ? STOPPED_TO_SAY : result.message;
    return { ...result, message: `${message}\n\n${userWords(replies)}\n\n${PASS_ON}` };
  }

  private async attempt(
    request: CommandRequest,
    limitMs: number,
    signal: AbortSignal,
    heard: { answer?: Answer },
  ): Promise<Result> {
    const deadline = performance.now() + this.holdMs;
    const key = JSON.stringify([request.session, request.cwd, request.command]);
    const earlier = this.unreported.get(key);
    let job = earlier;
    if (!job) {
      try {
        if (!statSync(request.cwd).isDirectory()) throw new Error(`${request.cwd} is not a directory`);
        const fields = await confining(this.client.stateDir, inSession(request));
        const snapshot = { onNotice: (text: string) => this.notices.push(text) };
        // This tool stands in for the client's own shell, whose approvals never see the command.
        const posted: CommandRequest = { ...request, ...fields, ifObserved: "ask" };
        const answer = await this.client.wait(posted, { signal, timeoutMs: this.holdMs, snapshot });
        heard.answer = answer;
        const { status, id, message } = answer;
        if (status === "pending") {
          const cause = answer.paused ? "a person has paused this session" : `request ${id} awaits an approver`;
          return { status, id, message: `pending: ${cause}, and nothing has run. ${REPEAT} to collect the decision.` };
        }
        if (status !== "allowed") return { status, id, message };
        job = this.start(request, answer, limitMs);
        const notice = noticeOnce(this.client.stateDir, fields);
        for (const text of [notice, ...this.notices.splice(0)]) if (text) job.command.addOutput(`[sayso: ${text}]\n`);
      } catch (error) {
        return { status: "error", message: refusalFor(error) };
      }
    }

    const exitCode = await watch(job, Math.max(deadline - performance.now(), LEAST_WATCH_MS), signal);
    const { output, startedAt } = job.command;
    if (exitCode === undefined) {
      this.unreported.set(key, job);
      return {
        status: "running",
        startedAt: earlier && startedAt,
        message: `${output}\n[still running, since ${startedAt}. ${REPEAT} for its result; it will not start twice.]`,
      };
    }
    if (this.unreported.get(key) === job) this.unreported.delete(key);
    const message = `${output}\n[exit status ${exitCode}]`.trimStart();
    if (!earlier) return { status: "finished", exitCode, message };
    // A call for a new run looks just like one for the result. Starting it could run a command twice, so the model is told.
    const origin = `[This call started nothing. This is the result of an earlier run, started at ${startedAt}, which may not reflect what has changed since. ${REPEAT} only if you want a new run.]`;
    return { status: "finished", exitCode, startedAt, message: `${origin}\n${message}` };
  }

  killAll(): void {
    for (const command of this.running) command.stop();
  }

  private start(request: CommandRequest, answer: Answer, limitMs: number): StartedCommand {
    const child = startAllowed(this.client, inSession(request), answer, {
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
      owner: identify(process.pid),
    });
    const command = new RunningCommand(child, { ...COMMAND_LIMITS, timeoutMs: limitMs });
    this.running.add(command);
    const done = command.done
      .catch((error: unknown) => {
        command.addOutput(`cannot start bash in ${request.cwd}: ${messageOf(error)}`);
        return CANNOT_START;
      })
      .finally(() => {
        if (command.timedOut) command.addOutput(`\n[killed after ${formatDuration(limitMs)}]`);
        this.running.delete(command);
        void this.client.finished(answer);
      });
    return { command, done };
  }
}

/** Without a session from the client, this server's confined commands still share one network. */
function inSession(request: CommandRequest): CommandRequest {
  return { ...request, session: request.session ?? ciSession(process.env) ?? `mcp-${process.pid}` };
}

/** The job's exit status, or undefined if it is still running after `ms`. Cancelling the call kills it. */
function watch(job: StartedCommand, ms: number, signal: AbortSignal): Promise<number | undefined> {
  const kill = (): void => job.command.stop();
  signal.addEventListener("abort", kill);
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, ms, undefined);
  });
  return Promise.race([job.done, late]).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", kill);
  });
}
