// An agent's Markdown as quoted lines. All of its words stay in sight, and none of them links or mentions.
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { visible, visibleLine } from "../base/visible.js";
import { type Block, literal, type Span } from "../model/message.js";

/** The parser's time grows faster than its input, so a text past any of these stays as it was written. */
const LIMITS = { characters: 30_000, lines: 600, marksInParagraph: 400, lineLength: 2000 };
const MARK = /[*_~`[\]<>]/g;
/** A line that opens many lists or quotations at once, is indented very far, or has very many columns. */
const INVOLVED_LINE = /^\s*(>\s*|([*+-]|\d+[.)])\s+){6}|^\s{60}|^([^|]*\|){40}/;
const PARAGRAPH_END = /\n(?:\n| {0,3}[*+-] | {0,3}\d+\. )/;
/** Platforms drop ordinary spaces at the start of a line. */
const INDENT = "\u00a0".repeat(3);
/** A word that a platform could turn into a link, a mention, a tag or a command. In code it does not. */
const LIVE_WORD = /[@/#$]|[.。:][\p{L}\p{N}]/u;
const ABBREVIATION = /^\(?(e\.g|i\.e)\.,?$/;

// A link's definition would not be drawn, and a struck word would look like any other. So both stay as written.
const parser = new Marked({ tokenizer: { def: () => undefined, del: () => undefined } });

/** A span's text may still hold line breaks. */
function inlineSpans(tokens: Token[], style?: Span["style"]): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span[] => {
    switch (token.type) {
      case "strong":
        return inlineSpans(token.tokens, "bold");
      case "em":
        return inlineSpans(token.tokens, style ?? "italic");
      case "codespan":
        return [{ text: token.text, style: "code" }];
      case "link":
      case "image": {
        if (!/^!?\[/.test(token.raw)) return [{ text: token.raw, style: "code" }];
        const target = [token.href, token.title].filter(Boolean).join(" ");
        return [...inlineSpans(token.tokens, style), { text: " (" }, { text: target, style: "code" }, { text: ")" }];
      }
      case "br":
        return [{ text: "\n" }];
      case "escape":
        return [{ text: token.text, style }];
      default:
        return [{ text: token.raw, style }];
    }
  });
}

/** Neighbours of one style become one span, which is all that Telegram then has to count. */
function joined(spans: Span[]): Span[] {
  const all: Span[] = [];
  for (const span of spans.filter(({ text }) => text !== "")) {
    const last = all.at(-1);
    if (last && last.style === span.style) last.text += span.text;
    else all.push({ ...span });
  }
  return all;
}

/** Words are told apart in the whole line, since a platform finds a link across a change of style too. */
function inert(spans: Span[]): Span[] {
  const words = spans.map(({ text, style }) => (style === "code" ? " ".repeat(text.length) : text)).join("");
  const isLive = words
    .split(/( )/)
    .flatMap((word) => Array<boolean>(word.length).fill(LIVE_WORD.test(word) && !ABBREVIATION.test(word)));
  let at = 0;
  const units = spans.flatMap(({ text, style }) =>
    text.split("").map((unit): Span => ({ text: unit, style: isLive[at++] ? "code" : style })),
  );
  return joined(units);
}

const quoted = (spans: Span[]): Block => ({ kind: "line", spans, quoted: true });

function linesOf(spans: Span[]): Block[] {
  const lines: Span[][] = [[]];
  for (const { text, style } of spans) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push({ text: visibleLine(part), style });
    }
  }
  return lines.map((each) => quoted(inert(each)));
}

function itemBlocks(item: Tokens.ListItem): Block[] {
  const mark = `${/^\s*(\d+[.)])/.exec(item.raw)?.[1] ?? "•"} ${item.task ? (item.checked ? "☑ " : "☐ ") : ""}`;
  const blocks = blocksOf(item.tokens);
  return (blocks[0]?.kind === "line" ? blocks : [quoted([]), ...blocks]).map((block, index) =>
    block.kind === "line" ? quoted([{ text: index === 0 ? mark : INDENT }, ...block.spans]) : block,
  );
}

const asWritten = (text: string): Block => ({ kind: "code", text: visible(text.trimEnd()), form: "text" });

function blocksOf(tokens: Token[]): Block[] {
  const isShown = ({ type }: Token): boolean => type !== "checkbox";
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case "heading":
        return linesOf(inlineSpans(token.tokens, "bold"));
      case "paragraph":
      case "text":
        return linesOf(inlineSpans((token.tokens ?? [token]).filter(isShown)));
      case "list":
        return token.items.flatMap(itemBlocks);
      case "blockquote":
        return blocksOf(token.tokens);
      case "code": {
        // More than a language's name may stand after the fence.
        const info = /^[\w+#-]{0,12}$/.test(token.lang ?? "") ? [] : [quoted([literal(token.lang ?? "")])];
        return token.text.trim() === "" ? info : [...info, asWritten(token.text)];
      }
      case "space":
      case "hr":
      case "checkbox":
        return [];
      default:
        return [asWritten(token.raw)];
    }
  });
}

function isWithinLimits(text: string): boolean {
  const lines = text.split("\n");
  if (text.length > LIMITS.characters || lines.length > LIMITS.lines) return false;
  if (lines.some((line) => line.length > LIMITS.lineLength || INVOLVED_LINE.test(line))) return false;
  return text
    .split(PARAGRAPH_END)
    .every((paragraph) => (paragraph.match(MARK)?.length ?? 0) <= LIMITS.marksInParagraph);
}

/** Undefined for a text that is too long or too involved to draw. */
export function markdownBlocks(text: string): Block[] | undefined {
  if (!isWithinLimits(text)) return undefined;
  const parts = parser.lexer(text).map((token) => ({ type: token.type, blocks: blocksOf([token]) }));
  // An empty line goes before a heading or a paragraph, unless a heading or a block of code already sets it off.
  return parts
    .filter(({ blocks }) => blocks.length > 0)
    .flatMap(({ type, blocks }, index, all) => {
      const before = all[index - 1];
      const followsText = before?.type !== "heading" && before?.blocks.at(-1)?.kind === "line";
      return followsText && (type === "heading" || type === "paragraph") ? [quoted([]), ...blocks] : blocks;
    });
}
