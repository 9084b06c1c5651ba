// The commits that a push would send.
import { clip, visibleLine } from "../base/visible.js";
import { type Block, bold, brief, line } from "../model/message.js";
import type { Request } from "../model/request.js";

const COMMIT_SHOWN_CHARS = 72;

export function commitBlocks({ push }: Request): Block[] {
  if (!push) return [];
  const { total, newest, missingFrom, addsCommit } = push;
  const count = bold(total === 0 ? "No commits" : total === 1 ? "1 commit" : `${total} commits`);
  const besides = addsCommit ? ", plus what this command commits" : "";
  const title = line(count, " ahead of ", brief(missingFrom, 60), " as last fetched", besides);
  const rows = newest.map((commit) => clip(visibleLine(commit), COMMIT_SHOWN_CHARS));
  if (total > rows.length) rows.push(`and ${total - rows.length} more`);
  return rows.length > 0 ? [title, { kind: "code", text: rows.join("\n"), form: "text" }] : [title];
}
