import type { InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity } from "grammy/types";
import { clip } from "../../../src/base/visible.js";
import { type Button, type Message, plainText, type Span } from "../../../src/model/message.js";

const TEXT_MAX_CHARS = 4096;
const CAPTION_MAX_CHARS = 1024;
const TOAST_MAX_CHARS = 200;
const FILE_MAX_BYTES = 50_000_000;
/** Telegram ignores the rest, which would turn a requester's text into live links and mentions. */
const ENTITIES_MAX = 100;

export interface TelegramPayload {
  text: string;
  entities: MessageEntity[];
  reply_markup: InlineKeyboardMarkup;
}

/** Plain text with entities and no parse mode, so nothing needs escaping. */
export function render(message: Message): TelegramPayload {
  const entities: MessageEntity[] = [];
  let offset = 0;
  let quote: MessageEntity | undefined;
  for (const block of message.blocks) {
    const spans: (Omit<Span, "style"> & { style?: Span["style"] | "pre" })[] =
      block.kind === "code" ? [{ text: block.text, style: "pre" as const }] : block.spans;
    const colouring = block.kind === "code" && block.form === "diff" && { language: "diff" };
    if (block.kind === "code" && block.folded) {
      entities.push({ type: "expandable_blockquote", offset, length: block.text.length });
    }
    if (block.kind === "code" || !block.quoted) quote = undefined;
    else if (!quote && block.spans.length > 0) {
      quote = { type: "blockquote", offset, length: 0 };
      entities.push(quote);
    }
    for (const { text, style, mention, link } of spans) {
      if (link) entities.push({ type: "url", offset, length: text.length });
      if (mention?.telegram) {
        const user = { id: Number(mention.telegram), is_bot: false, first_name: text };
        entities.push({ type: "text_mention", offset, length: text.length, user });
      }
      if (style && text) entities.push({ type: style, offset, length: text.length, ...colouring });
      offset += text.length;
    }
    if (quote) quote.length = offset - quote.offset;
    offset += "\n".length;
  }
  const inline_keyboard = (message.buttons ?? []).map((row) => row.map(button));
  return { text: plainText(message), entities, reply_markup: { inline_keyboard } };
}

function button({ label, data, tone }: Button): InlineKeyboardButton {
  return { text: label, callback_data: data, ...(tone && { style: tone === "go" ? "success" : "danger" }) };
}

export function fits(message: Message): boolean {
  const { text, entities } = render(message);
  return (
    text.length <= (message.file ? CAPTION_MAX_CHARS : TEXT_MAX_CHARS) &&
    entities.length <= ENTITIES_MAX &&
    Buffer.byteLength(message.file?.text ?? "") <= FILE_MAX_BYTES
  );
}

export function toast(message: Message): string {
  return clip(plainText(message).replace(/\n+/g, " ").trim(), TOAST_MAX_CHARS);
}
