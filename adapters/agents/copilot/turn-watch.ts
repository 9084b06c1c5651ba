// Copilot CLI calls no hook at the end of a turn that has failed or was interrupted. Its log shows both.
import { identify, isAlive } from "../../../src/base/process.js";
import type { Report } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { latestInTranscript } from "../hook/transcript.js";

const LOOK_MS = 1000;
const MARKS: readonly unknown[] = ["assistant.turn_start", "session.error", "abort"];
const TURN_HOOKS: readonly unknown[] = ["agentStop", "userPromptSubmitted"];

/** The latest entry that tells how the session's own turn stands. */
function latestMark(payload: Payload): Payload | undefined {
  return latestInTranscript(payload, (entry) => {
    const isHook = entry.value("type") === "hook.start" && TURN_HOOKS.includes(entry.value("data.hookType"));
    return !entry.flag("agentId") && (isHook || MARKS.includes(entry.value("type"))) ? entry : undefined;
  });
}

const errorIn = (mark: Payload | undefined): string | undefined =>
  mark?.value("type") === "session.error" ? mark.optional("data.message") : undefined;

export const errorOfTurn = (payload: Payload): string | undefined => errorIn(latestMark(payload));

/**
 * A poll that turns true once the person has interrupted the turn of this call. Copilot CLI sends a hook no signal, and
 * shows "Cancelling" until it has ended.
 */
export function turnAborted(payload: Payload): () => boolean {
  const called = Date.parse(payload.optional("timestamp") ?? "");
  return () =>
    latestInTranscript(payload, (entry) => {
      if (Date.parse(entry.required("timestamp")) < called) return false;
      const isOwn = [undefined, payload.optional("agent_id")].includes(entry.optional("agentId"));
      return isOwn && entry.value("type") === "abort" ? true : undefined;
    }) === true;
}

/** `payload` is the input of the hook that began the turn. */
export async function awaitTurnEnd(payload: Payload, pid: number): Promise<Report | undefined> {
  const [agent, began] = [identify(pid), Date.parse(payload.required("timestamp"))];
  const { setTimeout: sleep } = process.getBuiltinModule("node:timers/promises");
  for (; isAlive(agent); await sleep(LOOK_MS)) {
    const mark = latestMark(payload);
    if (!mark || Date.parse(mark.required("timestamp")) < began) continue;
    if (errorIn(mark)) return { event: "failed", text: errorIn(mark), reachable: false };
    if (mark.value("type") === "abort") return { event: "stopped" };
    // A later hook has reported, and has a watcher of its own if it needs one.
    if (Number(mark.value("data.input.timestamp")) > began) return undefined;
  }
  return undefined;
}
