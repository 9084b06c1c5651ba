// The message that calls in a second group. It is short enough for every platform, so it needs no fitting.
import { askerSpans } from "./asker.js";
import { bold, brief, code, line, type Message } from "./message.js";
import type { Request } from "./request.js";
import { mentionSpans, type Person } from "./votes.js";

const MAX_NAMED = 4;

export function escalationNotice(people: readonly Person[], requests: readonly Request[]): Message {
  const items = requests
    .slice(0, MAX_NAMED)
    .map((request) => line(code(request.id), " ", ...askerSpans(request), ": ", brief(request.command, 80)));
  const unnamed = requests.length - items.length;
  return {
    blocks: [
      line(bold("⏫ Still undecided, so passed on to"), " ", ...mentionSpans(people)),
      ...items,
      ...(unnamed > 0 ? [line(`And ${unnamed} more.`)] : []),
    ],
  };
}
