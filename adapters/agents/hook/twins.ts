// An agent that has the hook both user-wide and in a project calls both for one step, at the same time or in turn.
//
// The first to come asks, and waits or parks. The second waits for it, and then asks under the same callId, so that the
// daemon gives it the same outcome. Neither takes the other's word for an approval: all that passes between them is the
// callId and the news that the run has parked. They meet in the state directory, where a repository's files have no say.
import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { MINUTE } from "../../../src/base/duration.js";
import { identify, isAlive } from "../../../src/base/process.js";
import { checkStateDir, locateStateDir } from "../../../src/base/state-dir.js";
import { uniqueId } from "../../../src/base/unique-id.js";
import { ageOf, namesIn, replaceFile } from "../../../src/snapshots/files.js";
import type { HookCall } from "./dialect.js";
import type { HookEvent } from "./replies.js";

const LOOK_MS = 10;
/** What has interrupted the first hook reaches the second within this time. */
const INTERRUPTION_MS = 500;
/** How long a note is kept for a second hook that may never be called. */
const KEPT_MS = MINUTE;

/** What the first hook leaves. It is the target of a link, which is made whole or not at all, and only once. */
interface FirstHook {
  callId: string;
  line: string;
  process: string;
}

interface TwinHook extends HookEvent {
  waiting: { signal?: AbortSignal };
  watch(): void;
  ownerPid(): number;
}

interface HookTurn {
  callId: string;
  /** What the other hook was told as it parked the run. */
  parkedWith?: string;
  /** Lets the other hook go on. */
  pass(parkedWith?: string): void;
}

const alone = (callId = uniqueId()): HookTurn => ({ callId, pass: () => undefined });

/** Resolves when this hook may ask. Where the two cannot meet, each asks by itself. */
export async function takeTurn(call: HookCall, hook: TwinHook, hasTwin: boolean): Promise<HookTurn> {
  const stateDir = locateStateDir(hook.options.stateDir);
  if (!hasTwin || !checkStateDir(stateDir)) return alone();
  const directory = join(stateDir, "twins");
  const own = { callId: uniqueId(), line: JSON.stringify({ ...hook.options, pid: 0 }), process: identify(process.pid) };
  const first = meet(directory, stepOf(call, hook), own);
  if (!first) return alone();
  const outcome = join(directory, `${first.callId}.outcome`);
  if (first === own) return { callId: own.callId, pass: (parkedWith = "") => replaceFile(outcome, parkedWith) };

  hook.watch();
  const { setTimeout: sleep } = process.getBuiltinModule("node:timers/promises");
  const { signal } = hook.waiting;
  while (!existsSync(outcome) && isAlive(first.process) && !signal?.aborted) await sleep(LOOK_MS);
  if (!existsSync(outcome)) await sleep(INTERRUPTION_MS);
  signal?.throwIfAborted();
  const parkedWith = existsSync(outcome) ? readFileSync(outcome, "utf8") : undefined;
  rmSync(outcome, { force: true });
  return { ...alone(first.callId), parkedWith };
}

/** A name that both hooks give to the step. Gemini CLI gives a call no id, but tells both the same time. */
function stepOf({ request }: HookCall, { name, options, payload, ownerPid }: TwinHook): string {
  const call = ["hook_event_name", "tool_use_id", "timestamp"].map((key) => payload.value(key));
  const step = [options.agent ?? name, ownerPid(), call, { ...request, cardAfter: undefined }];
  return process.getBuiltinModule("node:crypto").hash("sha256", JSON.stringify(step));
}

/**
 * The hook that came first, which may be this one. Its note serves one other hook, and never one of its own line. So
 * however alike two steps are, no line uses a callId twice, and one approval cannot release both.
 */
function meet(directory: string, step: string, own: FirstHook): FirstHook | undefined {
  const link = join(directory, step);
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    symlinkSync(JSON.stringify(own), link);
    forgetOldNotes(directory);
    return own;
  } catch {
    const first = noteAt(link);
    return first && first.line !== own.line && takeAway(link) ? first : undefined;
  }
}

function noteAt(link: string): FirstHook | undefined {
  try {
    return JSON.parse(readlinkSync(link));
  } catch {
    return undefined;
  }
}

/** False if another process has done so. */
function takeAway(link: string): boolean {
  try {
    unlinkSync(link);
    return true;
  } catch {
    return false;
  }
}

/** A note is as old as its outcome, since the first hook may have waited for hours. */
function forgetOldNotes(directory: string): void {
  for (const file of namesIn(directory).map((name) => join(directory, name))) {
    if (ageOf(file) < KEPT_MS) continue;
    const first = noteAt(file);
    const isNeeded = first && (isAlive(first.process) || ageOf(join(directory, `${first.callId}.outcome`)) < KEPT_MS);
    if (!isNeeded) takeAway(file);
  }
}
