import type { Block, Span } from "../../../src/model/message.js";

export const BACKTICK_STAND_IN = "‵";

export interface Markdown {
  text: string;
  /** The exact text of each piece of code in which backticks were replaced. */
  altered: string[];
}

/** Discord has no escape inside code, so a run of backticks that would close the fence gets a stand-in. */
export function toMarkdown(blocks: Block[]): Markdown {
  const altered: string[] = [];
  const defuse = (text: string, closing: RegExp): string => {
    // The stand-in itself is spelled out, so that each one that shows is a backtick, even with no file to compare.
    const spelled = text.replaceAll(BACKTICK_STAND_IN, "⟨U+2035⟩");
    const shown = spelled.replace(closing, (run) => BACKTICK_STAND_IN.repeat(run.length));
    if (shown !== spelled) altered.push(text);
    return shown;
  };
  const span = ({ text, style, mention, link }: Span): string => {
    if (link) return `<${text}>`;
    if (mention?.discord) return `<@${mention.discord}>`;
    if (style === "code") return inlineCode(defuse(text, /`{2,}/g));
    if (style === "italic") return `_${escapeProse(text)}_`;
    return style === "bold" ? `**${escapeProse(text)}**` : escapeProse(text);
  };
  // Without the first newline, the first word would be taken for a language and hidden.
  const lines = blocks.map((block) =>
    block.kind === "code"
      ? `\`\`\`${block.form === "diff" ? "diff" : ""}\n${defuse(block.text, /`{3,}/g) || " "}\n\`\`\``
      : (block.quoted ? "> " : "") + joinAlike(block.spans).map(span).join(""),
  );
  return { text: lines.join("\n"), altered };
}

/** The closing mark of one span and the opening mark of the next would run together. */
function joinAlike(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.filter(({ text }) => text)) {
    const last = joined.at(-1);
    if (last && last.style === span.style && !last.mention && !span.mention) last.text += span.text;
    else joined.push({ ...span });
  }
  return joined;
}

function inlineCode(text: string): string {
  if (!text.includes("`")) return `\`${text}\``;
  return `\`\`${text.replace(/^`/, " `").replace(/`$/, "` ")}\`\``;
}

function escapeProse(text: string): string {
  return text.replace(/[\\*_~`|<>[\]#]|:(?=\/\/)|^-/g, "\\$&");
}
