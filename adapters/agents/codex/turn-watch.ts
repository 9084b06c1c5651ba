// Codex calls no hook when a turn fails or is interrupted. Only its transcript tells, so a process follows that.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../../src/base/duration.js";
import { identify, isAlive } from "../../../src/base/process.js";
import type { Report } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { errorMessageIn, latestInTranscript } from "../hook/transcript.js";

const TURN_MARKS: readonly unknown[] = ["task_started", "task_complete", "turn_aborted"];

interface TurnMark {
  type: string;
  turn: string;
  error?: string;
}

/** The latest start or end of a turn. */
export function latestTurnMark(payload: Payload): TurnMark | undefined {
  return latestInTranscript(payload, (entry) => {
    if (!TURN_MARKS.includes(entry.value("payload.type"))) return undefined;
    const error = entry.optional("payload.error.message");
    const [type, turn] = [entry.required("payload.type"), entry.required("payload.turn_id")];
    return { type, turn, error: error && errorMessageIn(error) };
  });
}

/** Resolves when the turn is over, with a report if no hook has made one. */
export async function awaitTurnEnd(payload: Payload, pid: number): Promise<Report | undefined> {
  const [agent, turn] = [identify(pid), payload.required("turn_id")];
  for (let seenBytes = 0; isAlive(agent); await sleep(SECOND)) {
    const { size } = statSync(payload.required("transcript_path"));
    const mark = size === seenBytes ? undefined : latestTurnMark(payload);
    seenBytes = size;
    // The ids begin with the time.
    if (mark && mark.turn > turn) return undefined;
    if (mark?.turn !== turn || mark.type === "task_started") continue;
    if (mark.type === "turn_aborted") return { event: "stopped" };
    return mark.error ? { event: "failed", text: mark.error } : undefined;
  }
  return undefined;
}
