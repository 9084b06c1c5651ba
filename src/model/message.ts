import { clip, visibleLine } from "../base/visible.js";

/** Text from a requester or a chat is `code`, which every channel must show literally and inertly, or is in a quoted line. */
export interface Span {
  text: string;
  style?: "bold" | "italic" | "code";
  /** Code that somebody wrote as words, so a page may draw it in the direction of its script and not in a shell's order. */
  prose?: true;
  /** The text is a web address of plain ASCII, which a channel shows whole and lets people open. */
  link?: true;
  /** A command to type, in a notice that is written before its chat is known. That chat's verb goes before it. */
  needsVerb?: true;
  /** A person's user id on each platform, from the config. A channel that finds its own there mentions them. */
  mention?: Record<string, string>;
}

/** A line holds no newline. In both kinds, control characters have already been made visible. */
export type Block = LineBlock | CodeBlock;

interface LineBlock {
  kind: "line";
  spans: Span[];
  /** These are an agent's words. Every channel sets them off, so that they cannot pass for a line of sayso's. */
  quoted?: true;
}

export interface CodeBlock {
  kind: "code";
  text: string;
  /** Absent for a command or its output. */
  form?: "diff" | "text";
  /** It is long, so a channel that can fold it behind a tap should. All of it is still sent. */
  folded?: boolean;
}

export interface Button {
  label: string;
  /** At most 64 bytes, and unique in its message. */
  data: string;
  tone?: "go" | "stop";
}

/** What a channel shows: a card, a part of a long one, a notice or a reply. */
export interface Message {
  blocks: Block[];
  /** At most five rows of at most five. */
  buttons?: Button[][];
  /** It asks for a reply, so a channel adds how one must be written there to be heard. */
  invitesReply?: boolean;
  /** Comes with one short line and no buttons, and is never updated. */
  file?: { name: string; text: string };
  /** The request whose details it gives. It must stay to be read, so it is no toast, and a reply to it is for the card. */
  explains?: string;
  /** It points to cards that wait, so it goes where they do. */
  reminds?: true;
}

export const bold = (text: string): Span => ({ text, style: "bold" });
export const code = (text: string): Span => ({ text, style: "code" });

/** Somebody else's text, whole and on one line. */
export const literal = (text: string): Span => code(visibleLine(text));

/** The same, cut to a length. */
export const brief = (text: string, maxChars: number): Span => code(clip(visibleLine(text), maxChars));

export const prose = (span: Span): Span => ({ ...span, prose: true });

export function line(...parts: (Span | string)[]): Block {
  const spans = parts.map((part) => (typeof part === "string" ? { text: part } : part));
  return { kind: "line", spans: spans.filter((span) => span.text !== "") };
}

export function say(...parts: (Span | string)[]): Message {
  return { blocks: [line(...parts)] };
}

export function withVerb(notice: Message, verb: string): Message {
  const whole = (span: Span): Span => (span.needsVerb ? code(`${verb} ${span.text}`) : span);
  const blocks = notice.blocks.map((block) =>
    block.kind === "line" ? { ...block, spans: block.spans.map(whole) } : block,
  );
  return { ...notice, blocks };
}

export function plainText(message: Message): string {
  const text = (block: Block): string =>
    block.kind === "code" ? block.text : block.spans.map((span) => span.text).join("");
  return message.blocks.map(text).join("\n");
}
