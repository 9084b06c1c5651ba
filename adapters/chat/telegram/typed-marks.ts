// Telegram's apps take pairs of marks for formatting and send the text without them, so `a || b || c` arrives as `a  b  c`.
import type { Message, MessageEntity } from "grammy/types";

const MARKS: Partial<Record<MessageEntity["type"], string>> = {
  bold: "**",
  italic: "__",
  strikethrough: "~~",
  spoiler: "||",
  code: "`",
  pre: "```",
};

/** What comes before a corrected command: the word, and at most a verb, a mention and an id. */
const BEFORE_COMMAND = /^\s*(?:\S+\s+){0,3}?instead\b/i;

/** The message's text, with those marks put back in the command that follows `instead`. */
export function withCommandAsTyped({ text, entities = [] }: Message): string | undefined {
  const start = BEFORE_COMMAND.exec(text ?? "")?.[0].length;
  if (text === undefined || start === undefined) return text;
  // Offsets count UTF-16 units.
  const units = text.split("");
  for (const { type, offset, length } of entities.toReversed()) {
    const mark = MARKS[type];
    if (!mark || offset < start) continue;
    units[offset] = mark + units[offset];
    units[offset + length - 1] += mark;
  }
  return units.join("");
}
