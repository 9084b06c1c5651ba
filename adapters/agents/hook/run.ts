import { writeSync } from "node:fs";
import { messageOf, SaysoError } from "../../../src/base/error.js";
import { newCallId, SaysoClient } from "../../../src/client/client.js";
import { type SnapshotOptions, takeSnapshot } from "../../../src/client/snapshots.js";
import type { WaitOptions } from "../../../src/client/waiting.js";
import type { Answer } from "../../../src/protocol/posts.js";
import { findAgent, HOOKED_AGENT_NAMES } from "../agent-list.js";
import { ownerOf } from "../parking/agent-process.js";
import type { ParkingPlan } from "../parking/plan.js";
import { refusalFor } from "../refusal.js";
import { Enforcement } from "./confinement.js";
import {
  block,
  DEADLINE_MARGIN_MS,
  type DirectReply,
  type HookCall,
  type HookDialect,
  type Reply,
  SILENCE,
} from "./dialect.js";
import { onSignals, runIfKilled, watchAgent } from "./interruption.js";
import { parseHookOptions } from "./options.js";
import { Payload } from "./payload.js";
import type { HookEnding, HookEvent } from "./replies.js";
import { REPORT_WITHIN_MS, sendLastWords, sendReport } from "./report.js";
import { snapshotOptions, withNotices } from "./snapshots.js";
import { followReport, steer } from "./steering.js";

/** How long the last call to the daemon may take, after the deadline or an interruption. */
const LAST_CALL_MS = 3000;

/** Answers one hook call and exits. */
export function runHook([name = "", ...args]: readonly string[]): Promise<void> {
  return args.includes("--report") ? runReport(name, args) : runGate(name, args);
}

/** Whatever goes wrong, the agent goes on: a block here would swallow a prompt, or keep a turn from ending. */
async function runReport(name: string, args: readonly string[]): Promise<void> {
  const done = (): never => finish(SILENCE);
  process.on("uncaughtException", done);
  const timer = setTimeout(done, REPORT_WITHIN_MS);
  try {
    const options = parseHookOptions(args);
    const { dialect, payload } = await readCall(dialectNamed(name));
    // From here on, the report and a snapshot each keep their own time.
    clearTimeout(timer);
    await end(await followReport({ name, dialect, payload, options }));
  } finally {
    done();
  }
}

/** Whatever goes wrong, nothing is allowed. */
async function runGate(name: string, args: readonly string[]): Promise<void> {
  let refuse = (error: unknown): Reply => block(refusalFor(error));
  const fail = (error: unknown): never => finish(refuse(error));
  process.on("uncaughtException", fail);
  try {
    const named = dialectNamed(name);
    const given = parseHookOptions(args);
    const options = { ...given, pid: named.agentPid?.(given.pid) ?? given.pid };
    if (options.withdraw) finish(await withdraw(options.withdraw, options.stateDir));

    // The client may be waiting for the daemon to come back, and would do so for longer than the agent waits.
    let lastFailure = "";
    const onRetry = (error: unknown): void => {
      lastFailure = `; the last failure: ${messageOf(error)}`;
    };
    const failAtDeadline = ({ defaultTimeoutMs }: HookDialect): number => {
      const ms = options.deadlineMs ?? defaultTimeoutMs - DEADLINE_MARGIN_MS;
      setTimeout(() => fail(`no answer came before the hook's deadline${lastFailure}`), ms + LAST_CALL_MS);
      return ms;
    };
    const namedDeadlineMs = failAtDeadline(named);
    const { dialect, payload } = await readCall(named);
    const deadlineMs = dialect === named ? namedDeadlineMs : failAtDeadline(dialect);
    const call = dialect.read(payload, options);
    if (!("request" in call)) {
      if (call.waitsFor) await sendReport({ event: "blocked", text: call.waitsFor }, payload, name, options);
      if (!call.held) finish(call);
    }
    let wasPaused = false;
    refuse = (error) => {
      if ("request" in call) {
        return (call.fail ?? call.deny)(refusalFor(error, "action" in call.request ? "action" : "command"));
      }
      // No rule could have stopped this step, so it does not need the daemon unless that has said to wait.
      return (wasPaused && call.held?.deny(refusalFor(error, "action"))) || call;
    };

    const interruption = new AbortController();
    const interrupt = (cause: string): void => {
      interruption.abort(cause);
      setTimeout(fail, LAST_CALL_MS, cause);
    };
    onSignals(interrupt);
    const leftMs = deadlineMs - process.uptime() * 1000;
    const notices: string[] = [];
    const event = { name, dialect, payload, options };
    let isWatching = false;
    const watch = (): void => {
      if (!isWatching) watchAgent(options.pid, interrupt, "request" in call ? call.answeredLocally : undefined);
      isWatching = true;
    };
    const onPaused = (): void => {
      wasPaused = true;
      watch();
    };
    const waiting = { signal: interruption.signal, onRetry, onPaused };
    const hook = { ...event, leftMs, waiting, watch, snapshot: snapshotOptions(payload, notices) };
    const ending = await ("request" in call ? decide(call, hook) : hold(call, hook));
    // The agent has stopped listening, so a reply that was taken meanwhile must not count as delivered.
    interruption.signal.throwIfAborted();
    await end({ ...ending, reply: withNotices(ending.reply, notices) });
  } catch (error) {
    fail(error);
  }
}

function dialectNamed(name: string): HookDialect {
  const dialect = findAgent(name)?.dialect;
  if (!dialect) throw new SaysoError("usage", `sayso hook takes one of ${HOOKED_AGENT_NAMES.join(", ")}`);
  return dialect;
}

/** The input, with the dialect of the program that really wrote it. */
async function readCall(dialect: HookDialect): Promise<{ dialect: HookDialect; payload: Payload }> {
  const payload = Payload.parse(await readInput());
  return dialect.guestOf?.(payload) ?? { dialect, payload };
}

interface Hook extends HookEvent {
  leftMs: number;
  waiting: Pick<WaitOptions, "signal" | "onRetry" | "onPaused">;
  snapshot: SnapshotOptions;
  /** From here on, the wait ends if the agent does. */
  watch(): void;
}

/** For a step that needs no verdict. */
async function hold(reply: DirectReply, hook: Hook): Promise<HookEnding> {
  const { name, options, payload, leftMs, waiting } = hook;
  if (!reply.held) return { reply };
  const client = new SaysoClient({ stateDir: options.stateDir });
  const session = { agent: options.agent ?? name, session: payload.optional("session_id") };
  const answer = await client.waitWhilePaused(session, { ...waiting, timeoutMs: leftMs });
  return steer(hook, answer, answer.status === "passed" ? reply : reply.held.deny(answer.message), reply.held);
}

async function decide(call: HookCall, hook: Hook): Promise<HookEnding> {
  const { name, dialect, options, leftMs } = hook;
  const client = new SaysoClient({ stateDir: options.stateDir, configFile: options.configFile });
  const callId = newCallId();
  const asked = { ...call.request, agent: options.agent ?? name, kind: call.request.kind ?? options.kind, callId };
  const { parkAfterMs, pid } = options;
  const endsAt = Date.now() + leftMs;
  const ownerPid = (): number => (dialect.runs && ownerOf(pid, dialect.runs.program)?.pid) ?? pid;
  const { wrapping = { obstacle: "sayso cannot wrap this command" } } = call;
  const confinement = "command" in asked ? await Enforcement.of(asked, wrapping, client) : undefined;
  const enforce = (reply: Reply, answer: Answer): Reply =>
    confinement?.reply(reply, answer, wrapping, ownerPid()) ?? reply;
  const request = { ifObserved: "pass" as const, ...asked, ...confinement?.fields };
  const parking = await parkingOf(call, request.agent, client, hook);
  const park = parking?.park;
  const timeoutMs = call.openDialog ? 0 : Math.min(endsAt - Date.now(), (park && parkAfterMs) ?? leftMs);
  let lastWords: Promise<void> | undefined;
  const onPending = ({ id }: Answer): void => {
    lastWords ??= sendLastWords(hook);
    parking?.record(id ?? "");
    hook.watch();
    if (dialect.killsHooks) runIfKilled(["hook", name, "--state-dir", client.stateDir, `--withdraw=${id}:${callId}`]);
  };

  const snapshot = { ...hook.snapshot, pid: ownerPid, by: endsAt + LAST_CALL_MS / 2 };
  const waiting = { ...hook.waiting, snapshot, pausedTimeoutMs: endsAt - Date.now() };
  let answer = await client.wait(request, { ...waiting, timeoutMs, park, onPending });
  // A hook that does not wait would exit before they were sent.
  if (answer.status === "pending" && !answer.paused) await (lastWords ?? sendLastWords(hook));
  if (answer.status === "pending" && !answer.paused && call.openDialog) {
    if (answer.keyboard !== false) {
      // No hook is called between a "Yes" at the keyboard and what that allows.
      await takeSnapshot(client.stateDir, request, answer, { ...snapshot, waits: "command" in request });
      return steer(hook, answer, enforce(call.openDialog(answer.id ?? ""), answer), call);
    }
    // Only approvers may decide this one, so the hook waits for the card after all.
    answer = await client.wait(request, { ...waiting, timeoutMs: endsAt - Date.now(), pausedTimeoutMs: undefined });
  }
  if (answer.status === "passed") {
    const { waitsFor, ...pass }: DirectReply = call.pass ?? SILENCE;
    if (waitsFor) await sendReport({ event: "blocked", text: waitsFor }, hook.payload, name, options);
    // Claude Code's prefix confines a command for which no verdict has been left.
    return steer(hook, answer, enforce(pass, answer), call);
  }
  if (answer.status === "allowed") return steer(hook, answer, enforce(call.allow(answer), answer), call);
  if (answer.status === "pending" && park && !answer.paused) return { reply: call.stop(answer.message) };
  return steer(hook, answer, call.deny(answer.message), call);
}

/** Undefined where parking was not asked for. It reads the config, so its code is a bundle apart from the hook's. */
async function parkingOf(
  { request: { session }, sessionDir }: HookCall,
  agent: string,
  { stateDir, configFile }: SaysoClient,
  { dialect: { runs }, options: { parkAfterMs, pid } }: Hook,
): Promise<ParkingPlan | undefined> {
  if (parkAfterMs === undefined || !sessionDir || !runs) return undefined;
  const { planParking } = await import("../parking/plan.js");
  return planParking(runs, { stateDir, configFile, agent, session: session ?? "", sessionDir, pid });
}

async function withdraw(attempt: string, stateDir: string | undefined): Promise<Reply> {
  const [id = "", callId] = attempt.split(":");
  await new SaysoClient({ stateDir }).withdraw(id, callId);
  return block("sayso withdrew the request.");
}

function readInput(): Promise<string> {
  if (process.stdin.isTTY) throw new SaysoError("usage", "a hook is called by an agent", "see sayso install --help");
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    process.stdin.on("data", (chunk: Buffer) => chunks.push(chunk));
    process.stdin.on("error", reject).on("end", () => resolve(Buffer.concat(chunks).toString()));
  });
}

/** Once the agent has been answered, nothing may answer it again. */
let answeredWith: number | undefined;

async function end({ reply, afterwards }: HookEnding): Promise<never> {
  if (write(reply)) await afterwards?.().catch(() => undefined);
  return finish(reply);
}

function finish(reply: Reply): never {
  if (answeredWith === undefined) write(reply);
  process.exit(answeredWith);
}

/** False if it could not be written. */
function write(reply: Reply): boolean {
  answeredWith = reply.status;
  try {
    if (reply.stderr) writeSync(2, `${reply.stderr}\n`);
    if (reply.stdout) writeSync(1, `${JSON.stringify(reply.stdout)}\n`);
    return true;
  } catch {
    answeredWith = 2;
    return false;
  }
}
