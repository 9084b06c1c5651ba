// Asks the daemon about one step, and turns its answer into the hook's reply.
import { SaysoClient } from "../../../src/client/client.js";
import { type SnapshotOptions, takeSnapshot } from "../../../src/client/snapshots.js";
import type { WaitOptions } from "../../../src/client/waiting.js";
import type { Answer } from "../../../src/protocol/posts.js";
import { noteParked, noteResumed } from "../../../src/sessions/waking/park-file.js";
import { ownerOf } from "../parking/agent-process.js";
import type { ParkingPlan } from "../parking/plan.js";
import { NEVER, type RunSettings } from "../parking/run-settings.js";
import { Enforcement } from "./confinement.js";
import { type DirectReply, type HookCall, type Reply, SILENCE } from "./dialect.js";
import { gateLines } from "./hook-lines.js";
import { runIfKilled } from "./interruption.js";
import type { HookEnding, HookEvent } from "./replies.js";
import { sendLastWords, sendReport } from "./report.js";
import { steer } from "./steering.js";
import { takeTurn } from "./twins.js";

/** How long the last call to the daemon may take, after the deadline or an interruption. */
export const LAST_CALL_MS = 3000;

interface Hook extends HookEvent {
  /** They win over the options of the hook's line. */
  ofRun: RunSettings;
  leftMs: number;
  waiting: Pick<WaitOptions, "signal" | "onRetry" | "onPaused">;
  snapshot: SnapshotOptions;
  /** From here on, the wait ends if the agent does. */
  watch(): void;
}

/** For a step that needs no verdict. */
export async function waitOutPause(reply: DirectReply, hook: Hook): Promise<HookEnding> {
  const { name, options, payload, leftMs, waiting } = hook;
  if (!reply.held) return { reply };
  const client = new SaysoClient({ stateDir: options.stateDir });
  const session = { agent: options.agent ?? name, session: payload.optional("session_id") };
  const answer = await client.waitWhilePaused(session, { ...waiting, timeoutMs: leftMs });
  return steer(hook, answer, answer.status === "passed" ? reply : reply.held.deny(answer.message), reply.held);
}

/** For a step that needs a verdict. */
export async function decide(call: HookCall, hook: Hook): Promise<HookEnding> {
  const { name, dialect, options, ofRun, leftMs } = hook;
  const client = new SaysoClient({ stateDir: options.stateDir, configFile: options.configFile });
  const { pid } = options;
  const endsAt = Date.now() + leftMs;
  const ownerPid = (): number => (dialect.runs && ownerOf(pid, dialect.runs.program)?.pid) ?? pid;
  const agent = options.agent ?? name;
  const directory = call.sessionDir ?? dialect.runs?.directory?.() ?? call.request.cwd;
  const lines = gateLines({ name, runs: dialect.runs, directory, stateDir: client.stateDir, agent });
  const turn = await takeTurn(call, { ...hook, ownerPid }, lines.length > 1);
  const parked = (message: string): HookEnding => ({ reply: (call.park ?? call.stop)(message) });
  if (turn.parkedWith) return parked(turn.parkedWith);

  const { callId } = turn;
  const kind = call.request.kind ?? ofRun.kind ?? options.kind;
  const asked = { ...call.request, agent, kind, job: ofRun.job, callId };
  // Only one of two hooks waits for the decision, so it parks if either would.
  const parkAfterMs = [ofRun, options, ...lines].find((each) => each.parkAfterMs !== undefined)?.parkAfterMs ?? NEVER;
  const { wrapping = { obstacle: "sayso cannot wrap this command" } } = call;
  const confinement = "command" in asked ? await Enforcement.of(asked, wrapping, client) : undefined;
  const enforce = (reply: Reply, answer: Answer): Reply =>
    confinement?.reply(reply, answer, wrapping, ownerPid()) ?? reply;
  const request = { ifObserved: "pass" as const, ...asked, ...confinement?.fields };
  const parking = parkAfterMs === NEVER ? undefined : await parkingOf(call, request.agent, client, hook);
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
  if (answer.status === "pending" && !answer.paused && park) {
    turn.pass(answer.message);
    noteParked(ofRun.parkFile, answer.id ?? "", request.session ?? "");
    return parked(answer.message);
  }
  if (answer.status === "pending" && !answer.paused && call.openDialog) {
    if (answer.keyboard !== false) {
      turn.pass();
      // No hook is called between a "Yes" at the keyboard and what that allows.
      await takeSnapshot(client.stateDir, request, answer, { ...snapshot, waits: "command" in request });
      return steer(hook, answer, enforce(call.openDialog(answer.id ?? ""), answer), call);
    }
    // Only approvers may decide this one, so the hook waits for the card after all.
    answer = await client.wait(request, { ...waiting, timeoutMs: endsAt - Date.now(), pausedTimeoutMs: undefined });
  }
  turn.pass();
  if (answer.id && answer.status !== "pending") noteResumed(ofRun.parkFile, answer.id, request.session ?? "");
  if (answer.status === "passed") {
    const { waitsFor, ...pass }: DirectReply = call.pass ?? SILENCE;
    if (waitsFor) await sendReport({ event: "blocked", text: waitsFor }, hook.payload, name, options);
    // Claude Code's prefix confines a command for which no verdict has been left.
    return steer(hook, answer, enforce(pass, answer), call);
  }
  if (answer.status === "allowed") return steer(hook, answer, enforce(call.allow(answer), answer), call);
  return steer(hook, answer, call.deny(answer.message), call);
}

/** Undefined for a call that cannot park. It reads the config, so its code is a bundle apart from the hook's. */
async function parkingOf(
  { request: { session }, sessionDir }: HookCall,
  agent: string,
  { stateDir, configFile }: SaysoClient,
  { dialect: { runs }, options: { pid }, ofRun }: Hook,
): Promise<ParkingPlan | undefined> {
  if (!sessionDir || !runs) return undefined;
  const { planParking } = await import("../parking/plan.js");
  return planParking(runs, { stateDir, configFile, agent, session: session ?? "", sessionDir, pid, ...ofRun });
}
