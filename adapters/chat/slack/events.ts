import type { BlockButtonAction, SlashCommand } from "@slack/bolt";
import * as z from "zod";
import type { Press, TypedText } from "../../../src/model/channel.js";
import { startsAsCommand } from "../addressed.js";

/** How people reach this bot. */
export interface Identity {
  userId: string;
  name: string;
  command: string;
}

/** A person's new message. Edits, joins and the like have other subtypes. */
export const chatMessage = z.object({
  subtype: z.enum(["thread_broadcast", "file_share"]).optional(),
  edited: z.undefined().optional(),
  user: z.string(),
  channel: z.string(),
  ts: z.string(),
  text: z.string().default(""),
  thread_ts: z.string().optional(),
  bot_id: z.string().nullish(),
  files: z.array(z.unknown()).optional(),
  attachments: z.array(z.object({ is_share: z.boolean().optional(), text: z.string().optional() })).optional(),
});
export type ChatMessage = z.infer<typeof chatMessage>;

const isDirect = (chat: string): boolean => chat.startsWith("D");

/** Slack makes a link of `example.com` too, and only one that was given a label of its own has an address to keep. */
function linkAsTyped(target: string, label: string | undefined): string {
  if (!label) return target;
  return /^https?:/.test(target) && !target.endsWith(label) ? `[${label}](${target})` : label;
}

/** Undoes what Slack does to typed text: it wraps links and mentions in angle brackets, and escapes the real ones. */
function asTyped(text: string): string {
  return text
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => linkAsTyped(target, label))
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&")
    .trim();
}

export function readPress(body: BlockButtonAction): Press | undefined {
  const [action] = body.actions;
  const chat = body.channel?.id;
  if (!action || !chat) return undefined;
  return {
    eventId: body.trigger_id,
    sender: { id: body.user.id, name: body.user.username ?? body.user.id },
    chat,
    direct: isDirect(chat),
    data: action.value ?? action.action_id,
    messageId: String(body.container.message_ts),
  };
}

/** Nothing for a command of another name: taking `/sayso-deny ID` for `/approve ID` would allow. */
export function readCommand(body: SlashCommand, command: string): TypedText | undefined {
  if (body.command !== command && body.command !== "/deny") return undefined;
  return {
    eventId: body.trigger_id,
    sender: { id: body.user_id, name: body.user_name },
    chat: body.channel_id,
    direct: isDirect(body.channel_id),
    text: `${body.command === command ? "/approve" : "/deny"} ${asTyped(body.text)}`.trim(),
  };
}

/** Nothing for a message that is not meant for this bot. The event has no name for its sender. */
export function readMessage(message: ChatMessage, bot: Identity): Omit<TypedText, "sender"> | undefined {
  const shared = message.attachments?.find((attachment) => attachment.is_share);
  const forwarded = message.text ? undefined : shared?.text;
  const written = forwarded ?? message.text;
  const bare = written.replace(new RegExp(`<@${bot.userId}(\\|[^>]*)?>[:,]?`, "g"), "");
  const direct = isDirect(message.channel);
  if (!direct && bare === written && !startsAsCommand(written)) return undefined;
  return {
    // A mention arrives twice if the app also subscribes to the channel's messages.
    eventId: `${message.channel}:${message.ts}`,
    chat: message.channel,
    direct,
    text: asTyped(bare).replace(new RegExp(`^(\`*)${bot.command}(?![\\w-])`, "i"), "$1/approve"),
    replyTo: message.thread_ts,
    inThread: message.thread_ts !== undefined,
    answerUnder: message.thread_ts,
    // A thread takes no slash commands.
    verb: message.thread_ts && `@${bot.name} approve`,
    mayBeForOthers: !direct && !written.trimStart().startsWith(`<@${bot.userId}`),
    unread: shared || message.files?.length ? "attachment" : undefined,
    secondHand: Boolean(forwarded ?? message.bot_id),
  };
}
