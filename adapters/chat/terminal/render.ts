import type { Block, CodeBlock, Message, Span } from "../../../src/model/message.js";

const STYLES = { bold: "1", italic: "3", code: "36" };

/** Each line gets a bar, and the command's a deeper indent, so that no command can pose as the rest of its card. */
export function renderMessage(message: Message, colour: boolean): string {
  const paint = ({ text, style }: Span): string => (colour && style ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
  const margin = ({ form }: CodeBlock, index: number): string => (index === 0 && !form ? "$" : ">");
  const lines = (block: Block): string[] =>
    block.kind === "line"
      ? [(block.quoted ? "> " : "") + block.spans.map(paint).join("")]
      : block.text.split("\n").map((text, index) => `${margin(block, index)} ${paint({ text, style: "code" })}`);
  return message.blocks
    .flatMap(lines)
    .map((text) => `│ ${text}\n`)
    .join("");
}
