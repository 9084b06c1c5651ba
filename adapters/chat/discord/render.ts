import type { APIButtonComponentWithCustomId, RawFile, RESTPatchAPIChannelMessageJSONBody } from "discord.js";
import { clip } from "../../../src/base/visible.js";
import type { Button, Message } from "../../../src/model/message.js";
import { BACKTICK_STAND_IN, toMarkdown } from "./markdown.js";

const CONTENT_MAX_CHARS = 2000;
const LABEL_MAX_CHARS = 80;
const FILE_MAX_BYTES = 10 * 2 ** 20;
const SUPPRESS_EMBEDS = 4;
const ACTION_ROW = 1;
const BUTTON = 2;
const BUTTON_STYLES = { plain: 2, go: 3, stop: 4 };

const STAND_IN_NOTE = `Each ${BACKTICK_STAND_IN} stands for a backtick, which Discord cannot show here.`;
const ATTACHED_NOTE = "The exact text is attached.";

export interface DiscordPayload {
  body: RESTPatchAPIChannelMessageJSONBody;
  files: RawFile[];
}

/**
 * Every field is given, since an edit keeps what it leaves out and forgets `allowed_mentions`. No text goes in an
 * embed: without Embed Links Discord drops it silently, and a reader can hide it, while the buttons would still show.
 */
export function render(message: Message, attachExact = true): DiscordPayload {
  const { text, altered } = toMarkdown(message.blocks);
  const files: RawFile[] = [];
  if (message.file) files.push({ name: message.file.name, data: message.file.text });
  const spans = message.blocks.flatMap((block) => (block.kind === "line" ? block.spans : []));
  const users = [...new Set(spans.flatMap(({ mention }) => mention?.discord ?? []))];
  let content = text;
  if (altered.length > 0) content += `\n${STAND_IN_NOTE}`;
  if (altered.length > 0 && attachExact) {
    content += ` ${ATTACHED_NOTE}`;
    files.push({ name: "exact.txt", data: altered.join("\n\n") });
  }
  return {
    body: {
      content,
      embeds: [],
      flags: SUPPRESS_EMBEDS,
      components: (message.buttons ?? []).map((row) => ({ type: ACTION_ROW, components: row.map(button) })),
      attachments: files.map((file, id) => ({ id, filename: file.name })),
      allowed_mentions: { parse: [], ...(users.length > 0 && { users }) },
    },
    files: files.map((file) => ({ ...file, contentType: "text/plain; charset=utf-8" })),
  };
}

function button({ label, data, tone }: Button): APIButtonComponentWithCustomId {
  return { type: BUTTON, style: BUTTON_STYLES[tone ?? "plain"], label: clip(label, LABEL_MAX_CHARS), custom_id: data };
}

export function fits(message: Message): boolean {
  const content = render(message).body.content ?? "";
  return content.length <= CONTENT_MAX_CHARS && Buffer.byteLength(message.file?.text ?? "") <= FILE_MAX_BYTES;
}
