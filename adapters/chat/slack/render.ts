import type { types } from "@slack/bolt";
import { clip } from "../../../src/base/visible.js";
import { type Button, type Message, plainText, type Span } from "../../../src/model/message.js";

/** Slack refuses blocks from about 13,200 characters, and does not say how it counts them. */
const BLOCKS_MAX_BYTES = 12_000;
const LABEL_MAX_CHARS = 75;
const NOTIFICATION_MAX_CHARS = 200;
const INERT: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "＠", "://": ":∕∕" };

export interface SlackPayload {
  text: string;
  blocks: types.KnownBlock[];
}

/** Rich text has no markup to break out of: a text element is shown as it is. */
export function render(message: Message): SlackPayload {
  const elements: (types.RichTextSection | types.RichTextQuote | types.RichTextPreformatted)[] = [];
  for (const block of message.blocks) {
    const last = elements.at(-1);
    const type = block.kind === "line" && block.quoted ? "rich_text_quote" : "rich_text_section";
    if (block.kind === "code") {
      elements.push({ type: "rich_text_preformatted", elements: [{ type: "text", text: block.text || " " }] });
    } else if (last?.type === type) {
      last.elements.push({ type: "text", text: "\n" }, ...textElements(block.spans));
    } else if (block.spans.some((span) => span.text)) {
      elements.push({ type, elements: textElements(block.spans) });
    }
  }
  const rows = (message.buttons ?? []).map((row) => ({ type: "actions" as const, elements: row.map(button) }));
  return { text: notification(message), blocks: [{ type: "rich_text", elements }, ...rows] };
}

const textElements = (spans: Span[]): types.RichTextElement[] => spans.filter(({ text }) => text).map(textElement);

function textElement({ text, style, mention, link }: Span): types.RichTextElement {
  if (link) return { type: "link", url: text };
  if (mention?.slack) return { type: "user", user_id: mention.slack };
  return { type: "text", text, ...(style && { style: { [style]: true } }) };
}

function button({ label, data, tone }: Button): types.Button {
  return {
    type: "button",
    text: { type: "plain_text", text: clip(label, LABEL_MAX_CHARS) },
    action_id: data,
    value: data,
    ...(tone && { style: tone === "go" ? "primary" : "danger" }),
  };
}

/** The first block, for the push notification. Slack parses this text, so nothing in it may mention or link. */
function notification({ blocks }: Message): string {
  const first = plainText({ blocks: blocks.slice(0, 1) }).replaceAll("\n", "⏎");
  return clip(first.trim() || "…", NOTIFICATION_MAX_CHARS).replace(/[&<>@]|:\/\//g, (live) => INERT[live] ?? "");
}

export function fits(message: Message): boolean {
  return Buffer.byteLength(JSON.stringify(render(message).blocks)) <= BLOCKS_MAX_BYTES;
}
