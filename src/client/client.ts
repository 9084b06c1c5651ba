import { join, resolve } from "node:path";
import { hasCode, SaysoError } from "../base/error.js";
import { locateStateDir } from "../base/state-dir.js";
import { uniqueId } from "../base/unique-id.js";
import { allowedSilenceMs } from "../protocol/long-poll.js";
import type { ActionRequest, Answer, CommandRequest, CommandResult, UnscreenedAnswer } from "../protocol/posts.js";
import { CommitsWanted } from "../protocol/pushes.js";
import type { ReplyReport, ReportAnswer, SessionReport, TakenReplies, TakenReply } from "../protocol/sessions.js";
import { ciSession } from "./ci-session.js";
import type { Hub, JudgedCall } from "./hub.js";
import { findHub, type HubOptions } from "./hub-address.js";
import { whyNoReplies } from "./reply-consent.js";
import type { ResumerProcess } from "./resumer-process.js";
import { postWithSnapshots, tellSnapshots } from "./snapshots.js";
import { type ApiCall, callDaemon } from "./transport.js";
import { askUntilDone, type WaitCalls, type WaitOptions } from "./waiting.js";

export interface ClientOptions extends HubOptions {
  /** Default: SAYSO_STATE_DIR, else ~/.sayso. */
  stateDir?: string;
  /** Through a hub: the config that says how to resume, and that the guard protects. Default: config.json there. */
  configFile?: string;
}

export interface RunCommandOptions extends WaitOptions {
  /** Is given the command's output and errors as they come. Without it, the command shares this process's input and output. */
  onOutput?: (text: string) => void;
}

export interface RunOutcome {
  answer: UnscreenedAnswer;
  /** There only if the command was allowed. */
  exitCode?: number;
}

type ExpectedSession = Pick<SessionReport, "agent" | "session" | "cwd"> & { env?: Record<string, string | undefined> };
type AnyRequest = CommandRequest | ActionRequest;
type UnscreenedRequest = CommandRequest | (ActionRequest & { screen?: false; ifObserved?: "allow" | "ask" });
type PassingRequest = CommandRequest & { ifObserved: "pass" };
type SessionOf = Pick<SessionReport, "agent" | "session">;
type AbortOptions = Pick<WaitOptions, "signal" | "snapshot">;

const STATUSES: readonly unknown[] = ["allowed", "denied", "pending", "expired"];

/**
 * Asks sayso whether a command may run, or an action be taken. Go ahead only on `allowed`: every failure throws.
 * The signature for a command comes last, since `Parameters` and `ReturnType` see only the last one.
 */
export class SaysoClient {
  readonly stateDir: string;
  readonly configFile: string;
  readonly hubOptions: HubOptions;
  private connected: { address: string; hub: Hub } | undefined;

  constructor(options: ClientOptions = {}) {
    const { url, token, mint, ca, proxy } = options;
    this.hubOptions = { url, token, mint, ca, proxy };
    this.stateDir = locateStateDir(options.stateDir);
    this.configFile = resolve(options.configFile || join(this.stateDir, "config.json"));
  }

  /** Posts the request once. Posting it again collects the decision. */
  ask(request: PassingRequest, options?: AbortOptions): Promise<Answer>;
  ask(request: UnscreenedRequest, options?: AbortOptions): Promise<UnscreenedAnswer>;
  ask(request: AnyRequest, options?: AbortOptions): Promise<Answer>;
  ask(request: CommandRequest, options?: AbortOptions): Promise<UnscreenedAnswer>;
  async ask(request: AnyRequest, options: AbortOptions = {}): Promise<Answer> {
    const resumer = await this.startResumer(request);
    if (!resumer) return this.post(request, options);
    const attempt = { ...request, callId: request.callId || uniqueId(), resumable: resumer.resumable };
    try {
      // The background process needs the id before any long wait.
      const answer = await this.post({ ...attempt, wait: 0 }, options);
      await resumer.follow(answer);
      return answer.status === "pending" && request.wait ? await this.post(attempt, options) : answer;
    } finally {
      resumer.release();
    }
  }

  private post(request: AnyRequest, options: AbortOptions): Promise<Answer> {
    return postWithSnapshots(this, request, (posted) => this.postWithCommits(posted, options), options.snapshot);
  }

  /** Git is run only if the daemon is about to make a card for a push. */
  private async postWithCommits(request: AnyRequest, options: AbortOptions): Promise<Answer> {
    if (!("command" in request) || !/\bpush\b/.test(request.command)) return this.postOnce(request, options);
    try {
      return await this.postOnce({ ...request, pushing: {} }, options);
    } catch (error) {
      if (!(error instanceof CommitsWanted)) throw error;
      const commits = await (await import("./commits.js")).listCommits(error.push);
      return this.postOnce({ ...request, pushing: { pin: error.push.pin, commits } }, options);
    }
  }

  private async postOnce(request: AnyRequest, options: AbortOptions): Promise<Answer> {
    const silenceMs = allowedSilenceMs(request.wait ?? 0);
    const session = request.session || ciSession(process.env);
    const job = request.kind === "cron" ? request.job || process.env.SAYSO_JOB : undefined;
    const { ifObserved = "allow" } = request;
    const { resumable, ...body } = { ...request, session, job, ifObserved, path: request.path ?? process.env.PATH };
    const call = { method: "POST", path: "/v1/requests", body, signal: options.signal, silenceMs } as const;
    const mayPass = ifObserved === "pass" || ("action" in request && request.screen === true);
    const hub = await this.hub();
    if (!hub) return knownAnswer(await this.callSocket(call), mayPass);
    // A hub can take several posts to give one answer, and knows them for one by their callId.
    const forHub = { ...body, resumable, callId: body.callId || uniqueId() };
    return knownAnswer(await this.postToHub(hub, { ...call, body: forHub }), mayPass);
  }

  private async postToHub(hub: Hub, call: JudgedCall): Promise<unknown> {
    try {
      return await hub.callWithFacts(call);
    } catch (error) {
      // While the post was held, `sayso join` may have saved the token that replaces this one.
      const renewed = hasCode(error, "unauthorized") ? await this.hub() : undefined;
      if (!renewed || renewed === hub) throw error;
      return renewed.callWithFacts(call);
    }
  }

  /** Asks, and waits for the decision, across restarts of the daemon. */
  wait(request: PassingRequest, options?: WaitOptions): Promise<Answer>;
  wait(request: UnscreenedRequest, options?: WaitOptions): Promise<UnscreenedAnswer>;
  wait(request: AnyRequest, options?: WaitOptions): Promise<Answer>;
  wait(request: CommandRequest, options?: WaitOptions): Promise<UnscreenedAnswer>;
  async wait(request: AnyRequest, options: WaitOptions = {}): Promise<Answer> {
    // One background process serves all the posts, however many it takes to park.
    let resumer: ResumerProcess | undefined;
    const { snapshot } = options;
    const callId = request.callId ?? uniqueId();
    const post: WaitCalls["post"] = async (fields, signal) => {
      const posted = { ...request, callId, ...fields };
      resumer ??= await this.startResumer(posted);
      if (!resumer) return this.ask(posted, { signal, snapshot });
      const answer = await this.ask({ ...posted, resumable: resumer.resumable }, { signal, snapshot });
      await resumer.follow(answer);
      return answer;
    };
    try {
      const withdraw = (id: string): Promise<boolean> => this.withdraw(id, callId);
      return await this.waitFor(request, post, options, { withdraw, awaitsResult: request.resume === "result" });
    } finally {
      resumer?.release();
    }
  }

  /**
   * For a step that needs no verdict: waits while its session is paused. The answer is then `passed`, or `denied` with
   * `stopped`.
   */
  waitWhilePaused(of: Partial<SessionOf>, options: WaitOptions = {}): Promise<Answer> {
    return this.waitFor(of, () => this.step(of, 0, options.signal), options);
  }

  private waitFor(
    of: Partial<SessionOf>,
    post: WaitCalls["post"],
    options: WaitOptions,
    more?: Partial<WaitCalls>,
  ): Promise<Answer> {
    const step: WaitCalls["step"] = (wait, signal) => this.step(of, wait, signal);
    return askUntilDone({ post, step, isThroughHub: () => this.connected !== undefined, ...more }, options);
  }

  private async step({ agent, session }: Partial<SessionOf>, wait: number, signal?: AbortSignal): Promise<Answer> {
    const body = { agent, session: session || ciSession(process.env), wait };
    const silenceMs = allowedSilenceMs(wait);
    return knownAnswer(await this.call({ method: "POST", path: "/v1/steps", body, signal, silenceMs }), true);
  }

  /**
   * Asks, waits and, if the command is allowed, runs it under bash: confined where the answer says so. The command
   * counts as one that a person wrote, unless the request has `byPerson: false`.
   */
  async run(request: CommandRequest, options: RunCommandOptions = {}): Promise<RunOutcome> {
    const [{ confining }, { runAllowed }] = await Promise.all([import("./confinement.js"), import("./start.js")]);
    const posted = { ...request, byPerson: request.byPerson ?? true, ...(await confining(this.stateDir, request)) };
    const answer = await this.wait(posted, options);
    if (answer.status !== "allowed") return { answer };
    return { answer, exitCode: await runAllowed(this, posted, answer, options).finally(() => this.finished(answer)) };
  }

  /** Says that what the answer allowed has ended, so that `sayso undo` can tell its changes from later ones. It never fails. */
  async finished({ snapshot }: Answer): Promise<void> {
    if (snapshot?.id) await tellSnapshots(this.stateDir, { id: snapshot.id }, "ended");
  }

  /** Takes a pending request back. False if it stays, because somebody else waits for it or it is settled. */
  async withdraw(id: string, callId?: string): Promise<boolean> {
    const query = callId ? `?callId=${encodeURIComponent(callId)}` : "";
    const path = `/v1/requests/${encodeURIComponent(id)}${query}`;
    const answer = await this.call({ method: "DELETE", path, silenceMs: 5000 });
    return (answer as { status?: unknown }).status === "withdrawn";
  }

  /** Reports how a command that was requested with `resume: "result"` ended. */
  async report(id: string, result: CommandResult): Promise<void> {
    await this.call({ method: "POST", path: `/v1/requests/${encodeURIComponent(id)}/result`, body: result });
  }

  /** Tells what a session is doing, for `/approve status` and for the chat's notices. */
  async reportSession(report: SessionReport, { signal }: AbortOptions = {}): Promise<ReportAnswer> {
    return (await this.call({ method: "POST", path: "/v1/sessions", body: report, signal })) as ReportAnswer;
  }

  /**
   * What people have said to the session, once an answer has `hasReplies`. Tell `reportReplies` what became of it, or it
   * is handed out again. On a machine that takes no replies from its hub, they fail, and none is returned.
   */
  async takeReplies({ agent, session }: SessionOf, { signal }: AbortOptions = {}): Promise<TakenReply[]> {
    const call = { method: "POST", path: "/v1/replies/take", body: { agent, session }, signal } as const;
    const { replies } = (await this.call(call)) as TakenReplies;
    const why = whyNoReplies(this);
    if (why === undefined) return replies;
    await this.reportReplies(replies, { event: "failed", why }, { signal });
    return [];
  }

  async reportReplies(replies: readonly TakenReply[], body: ReplyReport, { signal }: AbortOptions = {}): Promise<void> {
    const paths = replies.map(({ id }) => `/v1/replies/${encodeURIComponent(id)}`);
    await Promise.all(paths.map((path) => this.call({ method: "POST", path, body, signal })));
  }

  /**
   * On a machine that uses a hub: starts the background process that resumes the session when a person replies, unless it
   * runs already. A resume command will get `cwd` and `env`. Without a hub, this does nothing.
   */
  async expectReplies({ agent = "main", session, cwd, env = process.env }: ExpectedSession): Promise<void> {
    const { stateDir, configFile, hubOptions } = this;
    if (!findHub(stateDir, hubOptions)) return;
    const { summonCourier } = await import("./courier-process.js");
    await summonCourier({ stateDir, configFile, hubOptions, greeting: { agent, session, cwd, env } });
  }

  /** A hub starts nothing on other machines, so a post that parks through one needs a process here. */
  private async startResumer(request: AnyRequest): Promise<ResumerProcess | undefined> {
    const { resume, resumable, agent, session, sessionDir, cwd, pid } = request;
    const hub = resume && resumable === undefined ? findHub(this.stateDir, this.hubOptions) : undefined;
    if (!resume || !hub) return undefined;
    const { ResumerProcess } = await import("./resumer-process.js");
    const { stateDir, configFile } = this;
    const parked = { resume, agent: agent || "main", session, sessionDir: sessionDir || cwd, pid };
    return ResumerProcess.start({ hub, stateDir, configFile, ...parked });
  }

  private async call(call: ApiCall): Promise<unknown> {
    return (await this.hub())?.call(call) ?? this.callSocket(call);
  }

  /** It is looked up for each call, so that a long-lived client follows `sayso join`. */
  private async hub(): Promise<Hub | undefined> {
    const found = findHub(this.stateDir, this.hubOptions);
    if (!found) return undefined;
    const { connectHub } = await import("./hub.js");
    const address = JSON.stringify(found);
    if (this.connected?.address !== address) this.connected = { address, hub: connectHub(found, this) };
    return this.connected.hub;
  }

  private callSocket(call: ApiCall): Promise<unknown> {
    return callDaemon({ ...call, stateDir: this.stateDir, socket: "agent.sock" });
  }
}

/** Throws for anything but an answer that this post could get, so that nothing else is taken for a verdict. */
function knownAnswer(given: unknown, mayPass: boolean): Answer {
  const answer = given as Answer | null;
  const isKnown = answer?.status === "passed" ? mayPass : STATUSES.includes(answer?.status);
  if (!answer || !isKnown || typeof answer.message !== "string") {
    throw new SaysoError("bad_answer", "the daemon's answer was not understood");
  }
  return answer;
}
