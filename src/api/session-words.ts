// What the CLI and the console say about sessions. The page loads this file too, so it imports only types.
import type { HoldView, ReplyView, SessionView } from "./session-views.js";

const OBSTACLES = {
  paused: "the session is paused",
  disconnected: "its machine is not connected",
  request: "the session waits for a decision on its request",
};

/** A hold says more than what the session last reported, though the pause of everything holds up only those at work. */
export function stateOf({ state, hold }: SessionView): string {
  if (!hold || (hold.ofAll && state !== "working")) return state;
  return hold.kind === "pause" ? "paused" : "stopped";
}

/** When the state that `stateOf` gives began. */
export const sinceOf = (view: SessionView): string =>
  view.hold && stateOf(view) !== view.state ? view.hold.at : view.since;

export function holdText({ kind, by, ofAll }: HoldView): string {
  if (ofAll) return `All sessions are paused by ${by}.`;
  if (kind === "pause") return `Paused by ${by}. Its next step waits.`;
  return `Stopped by ${by}. Its steps are refused until a person prompts it again.`;
}

/** `why` may be a requester's words. */
export function fateText({ state, why, obstacle }: ReplyView): string {
  if (state === "delivered") return why ? `Delivered: ${why}` : "Delivered";
  if (state === "failed") return why ? `Not delivered: ${why}` : "Not delivered";
  if (state === "taken") return "Waiting: it is being handed to the session";
  return `Waiting: ${obstacle ? OBSTACLES[obstacle] : (why ?? "the session has not taken it yet")}`;
}

export function lineCountsText({ added, removed }: { added?: number; removed?: number }): string {
  return added === undefined ? "" : `+${added} -${removed ?? 0}`;
}

const MARKS: Record<string, "hunk" | "added" | "removed"> = { "@": "hunk", "+": "added", "-": "removed" };

/** What each line of a patch is. Only its place tells a file's header from a removed line that begins with `--`. */
export function patchLines(
  patch: string,
): { kind: "file" | "header" | "hunk" | "added" | "removed" | "same"; text: string }[] {
  let isInHunk = false;
  return (patch.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    const text = line.replace(/\n$/, "");
    const isFile = text.startsWith("diff --git ");
    isInHunk = !isFile && (isInHunk || text.startsWith("@@"));
    if (!isInHunk) return { kind: isFile ? "file" : "header", text };
    return { kind: MARKS[text.charAt(0)] ?? "same", text };
  });
}
