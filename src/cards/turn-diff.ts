// What a session's latest turn has changed, as a chat shows it.
import { visible } from "../base/visible.js";
import { type Block, bold, brief, code, line, type Message, prose, say } from "../model/message.js";
import { handleOf, type SessionName } from "../model/session.js";
import type { DiffResult, TurnDiff } from "../protocol/sessions.js";
import { type Fits, fitted } from "./fitting.js";
import { pathSpan, sessionSpans } from "./sessions.js";

const MAX_FILES = 15;
const PATH_CHARS = 60;
const FOLDED_FROM_LINES = 13;
const CHANGES = { added: " new", changed: "", deleted: " deleted" };

function fileLine({ path, change, added, removed }: TurnDiff["files"][number]): Block {
  const counts = added === undefined && removed === undefined ? "" : ` +${added ?? 0} −${removed ?? 0}`;
  return line(pathSpan(path, PATH_CHARS), counts, CHANGES[change]);
}

/** The files and the patch in one message. A patch that does not fit follows as a file. */
export function diffMessages(name: SessionName, result: DiffResult, fits: Fits): Message[] {
  const who = sessionSpans(name);
  if ("unavailable" in result) return [say("No diff for ", ...who, ": ", prose(brief(result.unavailable, 300)))];
  const { files, moreFiles = 0, patch, isCut } = result;
  const total = files.length + moreFiles;
  if (total === 0) return [say(...who, " has changed no files in its latest turn.")];

  const head = line(bold(`📝 ${total} ${total === 1 ? "file" : "files"} changed`), " in the latest turn of ", ...who);
  const footer = (shown: number): Block[] => [
    ...(shown - 1 < total ? [line(`And ${total - shown + 1} more.`)] : []),
    ...(isCut ? [line("The patch is too long, so its end is left out.")] : []),
  ];
  const summary = fitted([head, ...files.slice(0, MAX_FILES).map(fileLine)], footer, fits);
  const text = visible(patch).trimEnd();
  if (text === "") return [summary];
  const folded = text.split("\n").length >= FOLDED_FROM_LINES;
  const whole: Message = { blocks: [...summary.blocks, { kind: "code", text, form: "diff", folded }] };
  if (fits(whole)) return [whole];
  // Tabs stay in a file, where a viewer shows them as they are meant.
  const file = { name: `${handleOf(name)}.diff`, text: patch.split("\t").map(visible).join("\t") };
  return [summary, { ...say("The patch:"), file }];
}

export function fileFailedNotice(fileName: string, cause: string): Message {
  return say("⚠️ ", code(fileName), " could not be sent: ", prose(brief(cause, 300)));
}
