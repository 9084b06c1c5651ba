import type { APIButtonComponentWithCustomId, RawFile, RESTPatchAPIChannelMessageJSONBody } from "discord.js";
import type { Button, Message } from "../../../src/cards/message.js";
import { clip } from "../../../src/cards/visible.js";
import { BACKTICK_STAND_IN, toMarkdown } from "./markdown.js";

const CONTENT_MAX_CHARS = 2000;
const EMBED_MAX_CHARS = 4096;
const LABEL_MAX_CHARS = 80;
const FILE_MAX_BYTES = 10 * 2 ** 20;
const SUPPRESS_EMBEDS = 4;
const ACTION_ROW = 1;
const BUTTON = 2;
const BUTTON_STYLES = { plain: 2, go: 3, stop: 4 };

const STAND_IN_NOTE = `Each ${BACKTICK_STAND_IN} stands for a backtick, which Discord cannot show here. The exact text is attached.`;
/** A reader can turn embeds off, and would then see buttons with nothing above them. */
const EMBED_NOTE = "The text is in the embed below. If you see none, turn on embeds in Discord's settings first.";

export interface Rendered {
  body: RESTPatchAPIChannelMessageJSONBody;
  files: RawFile[];
}

/** Every field is given, since an edit keeps what it leaves out and forgets `allowed_mentions`. */
export function render(message: Message): Rendered {
  const { text, altered } = toMarkdown(message.blocks);
  const files: RawFile[] = [];
  if (message.file) files.push({ name: message.file.name, data: message.file.text });
  if (altered.length > 0) files.push({ name: "exact.txt", data: altered.join("\n\n") });
  const whole = altered.length > 0 ? `${text}\n${STAND_IN_NOTE}` : text;
  return {
    body: {
      // Only content shows in a push notification, but an embed holds twice as much.
      ...(whole.length <= CONTENT_MAX_CHARS
        ? { content: whole, embeds: [], flags: SUPPRESS_EMBEDS }
        : { content: EMBED_NOTE, embeds: [{ description: whole }], flags: 0 as number }),
      components: (message.buttons ?? []).map((row) => ({ type: ACTION_ROW, components: row.map(button) })),
      attachments: files.map((file, id) => ({ id, filename: file.name })),
      allowed_mentions: { parse: [] },
    },
    files: files.map((file) => ({ ...file, contentType: "text/plain; charset=utf-8" })),
  };
}

function button({ label, data, tone }: Button): APIButtonComponentWithCustomId {
  return { type: BUTTON, style: BUTTON_STYLES[tone ?? "plain"], label: clip(label, LABEL_MAX_CHARS), custom_id: data };
}

export function fits(message: Message): boolean {
  const embedded = render(message).body.embeds?.[0]?.description ?? "";
  return embedded.length <= EMBED_MAX_CHARS && Buffer.byteLength(message.file?.text ?? "") <= FILE_MAX_BYTES;
}
