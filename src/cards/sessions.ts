// What the chat is told about sessions that make no request.
import { formatDuration, MINUTE, SECOND } from "../base/duration.js";
import { clip, visible, visibleLine } from "../base/visible.js";
import type { SessionRecord } from "../ledger/sessions.js";
import { askerSpans } from "../model/asker.js";
import { type Block, bold, brief, code, line, type Message, type Span, say } from "../model/message.js";
import { handleOf } from "../model/session.js";
import { timeText } from "./card.js";
import type { Fits } from "./layout.js";
import { fitted } from "./replies.js";

export interface SessionStatus extends Omit<SessionRecord, "started_at" | "finished_at" | "prompt" | "last_words"> {
  owner?: string;
  /** The oldest request that it waits for. */
  requestId?: string;
}

const STATES = {
  working: "⚙️ working",
  waiting: "✋ waiting",
  finished: "🏁 finished",
  failed: "⚠️ failed",
  stopped: "⏹ stopped",
  quit: "🚪 quit",
};

/** The end of a path says more than its start. */
function placeOf(session: SessionStatus): (Span | string)[] {
  const path = visibleLine(session.cwd);
  return [...askerSpans(session), " in ", code(path.length > 60 ? `…${path.slice(-59).toWellFormed()}` : path)];
}

function quoted(text: string, maxChars: number): Block[] {
  return text === "" || maxChars === 0 ? [] : [{ kind: "code", text: clip(visible(text), maxChars), form: "text" }];
}

export function blockedNotice(session: SessionStatus): Message {
  const head = line(bold("✋ Waiting at the keyboard:"), " ", ...placeOf(session));
  return { blocks: [head, ...quoted(session.text, 400), line("This cannot be answered from the chat.")] };
}

export function finishedNotice(session: SessionStatus, tookMs: number | undefined, maxChars: number): Message {
  const rounded = (ms: number, unit: number): number => Math.max(1, Math.round(ms / unit)) * unit;
  const took =
    tookMs === undefined ? "" : `, after ${formatDuration(rounded(tookMs, tookMs < MINUTE ? SECOND : MINUTE))}`;
  return { blocks: [line(bold("🏁 Finished:"), " ", ...placeOf(session), took), ...quoted(session.text, maxChars)] };
}

export function statusReply(sessions: readonly SessionStatus[], total: number, fits: Fits): Message {
  if (total === 0) return say("No session has reported yet.");
  const items = sessions.map((each) =>
    line(
      bold(STATES[each.state]),
      " ",
      code(handleOf(each)),
      " ",
      ...placeOf(each),
      ...(each.session ? [" (", brief(each.session, 9), ")"] : []),
      `${each.state === "finished" ? " at" : " since"} ${timeText(each.since)}`,
      ...(each.requestId ? [", for ", code(each.requestId)] : []),
      ...(each.text ? [": ", brief(each.text, 60)] : []),
    ),
  );
  return fitted(items, (shown) => (shown < total ? [line(`And ${total - shown} more.`)] : []), fits);
}
