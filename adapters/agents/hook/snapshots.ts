// A hook's part in snapshots: the client takes the one before, and a later event calls for the one afterwards.
import { SECOND } from "../../../src/base/duration.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import { type SnapshotOptions, tellSnapshots } from "../../../src/client/snapshots.js";
import { markTurn } from "../../../src/snapshots/standing.js";
import type { Reply, Report } from "./dialect.js";
import type { HookOptions } from "./options.js";
import type { Payload } from "./payload.js";

/** An event that only reports is installed with a timeout of 10 seconds. */
const WITHIN_MS = 8 * SECOND;
const AFTER_TOOL = /^(PostToolUse|PostToolUseFailure|AfterTool)$/i;

const callOf = (payload: Payload): string | undefined => payload.unlessMalformed(() => payload.optional("tool_use_id"));

const isInBackground = (payload: Payload): boolean =>
  payload.flag("tool_input.run_in_background") ||
  payload.flag("tool_input.is_background") ||
  payload.value("tool_input.mode") === "async";

/** What one hook call tells the client about its snapshot. Whatever the user must be told is added to `notices`. */
export function snapshotOptions(payload: Payload, notices: string[]): SnapshotOptions {
  return {
    call: callOf(payload),
    repeats: payload.optional("hook_event_name") === "PermissionRequest",
    onNotice: (text) => notices.push(`sayso: ${text}`),
  };
}

/** The agents show a `systemMessage` to the person. */
export function withNotices(reply: Reply, notices: string[]): Reply {
  if (notices.length === 0) return reply;
  const { systemMessage, ...rest }: { systemMessage?: string } = reply.stdout ?? {};
  return { ...reply, stdout: { ...rest, systemMessage: [systemMessage ?? [], notices].flat().join("\n") } };
}

/** Whether the event is only about a snapshot, and says nothing of the session. */
export function isAboutStep(payload: Payload): boolean {
  return payload.flag("sayso_step") || AFTER_TOOL.test(payload.optional("hook_event_name") ?? "");
}

export const endsTurn = (report: Report | undefined): boolean =>
  report?.event === "finished" || report?.event === "failed" || report?.event === "stopped";

/** Takes the snapshots that an event calls for, if any are owed. */
export async function followEvent(
  payload: Payload,
  report: Report | undefined,
  name: string,
  options: HookOptions,
): Promise<void> {
  const [stateDir, by] = [locateStateDir(options.stateDir), Date.now() + WITHIN_MS];
  const owner = { agent: options.agent ?? name, session: payload.optional("session_id") };
  // Claude Code's shell prefix sends this, once a command that waited at the dialog is about to run.
  const id = payload.optional("sayso_step");
  if (id) return tellSnapshots(stateDir, { id }, "runs", by);
  if (endsTurn(report)) return tellSnapshots(stateDir, owner, "turn-ended", by);
  if (report?.event === "started") {
    // A step that is still open was interrupted, and the person has had the project since.
    await tellSnapshots(stateDir, owner, "abandoned", by);
    return markTurn(stateDir, owner);
  }
  // A command in the background has only just begun, so it is left to the end of the turn.
  if (!isAboutStep(payload) || isInBackground(payload)) return;
  // Gemini CLI names no call, and neither does a PermissionRequest event.
  for (const call of new Set([callOf(payload) ?? "", ""])) {
    await tellSnapshots(stateDir, { ...owner, call }, "ended", by);
  }
}
