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
  return text === undefined || start === undefined ? text : withMarks(text, entities, start);
}

/** The same for all of the text, but for a command at its start that was pasted as code. */
export function withWordsAsTyped({ text = "", entities = [] }: Message): string {
  return withMarks(text, entities, /^\/(approve|say)\b/i.test(text) ? 1 : 0);
}

function marksOf(entity: MessageEntity): [string, string] | undefined {
  if (entity.type === "text_link") return ["[", `](${entity.url})`];
  if (entity.type === "pre" && entity.language) return [`\`\`\`${entity.language}\n`, "\n```"];
  const mark = MARKS[entity.type];
  return mark ? [mark, mark] : undefined;
}

function withMarks(text: string, entities: MessageEntity[], start: number): string {
  // Offsets count UTF-16 units.
  const units = text.split("");
  for (const entity of entities.toReversed()) {
    const { offset, length } = entity;
    const marks = marksOf(entity);
    if (!marks || offset < start) continue;
    units[offset] = marks[0] + units[offset];
    units[offset + length - 1] += marks[1];
  }
  return units.join("");
}
