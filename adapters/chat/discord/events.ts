import {
  type APIInteraction,
  type APIMessage,
  type APIUser,
  ApplicationCommandType,
  ChannelType,
  type GatewayMessageCreateDispatchData,
  InteractionType,
  MessageType,
} from "discord.js";
import type { ChatEvent, Press, TypedText } from "../../../src/model/channel.js";
import { startsAsCommand, startsWithMention } from "../addressed.js";
import { withoutOptionName } from "./command-form.js";
import { COMMANDS } from "./commands.js";

const sender = (user: APIUser): ChatEvent["sender"] => ({ id: user.id, name: user.username });

function origin({ id, member, user, channel }: APIInteraction): ChatEvent | undefined {
  const person = member?.user ?? user;
  if (!person || !channel) return undefined;
  return { eventId: id, sender: sender(person), chat: channel.id, direct: channel.type === ChannelType.DM };
}

export function readPress(interaction: APIInteraction): Press | undefined {
  if (interaction.type !== InteractionType.MessageComponent) return undefined;
  const event = origin(interaction);
  return event && { ...event, data: interaction.data.custom_id, messageId: interaction.message.id };
}

export function readCommand(interaction: APIInteraction): TypedText | undefined {
  if (interaction.type !== InteractionType.ApplicationCommand) return undefined;
  const { data } = interaction;
  if (data.type !== ApplicationCommandType.ChatInput || !COMMANDS.some(({ name }) => name === data.name)) {
    return undefined;
  }
  const words = (data.options ?? []).map((option) => ("value" in option ? option.value : option.name));
  const event = origin(interaction);
  return event && { ...event, text: withoutOptionName([`/${data.name}`, ...words].join(" ")) };
}

/** Nothing for a message that is not meant for this bot. Other bots are not heard, so that two cannot talk for ever. */
export function readMessage(message: GatewayMessageCreateDispatchData, botId: string): TypedText | undefined {
  if (message.author.bot || message.webhook_id) return undefined;
  // A pin or a new thread is announced in a message that refers to the bot's, under the name of whoever did it.
  if (message.type !== MessageType.Default && message.type !== MessageType.Reply) return undefined;
  const forwarded = message.message_snapshots?.[0]?.message.content;
  const written = forwarded ?? message.content;
  const bare = written.replace(new RegExp(`<@!?${botId}>[:,]?`, "g"), "");
  const direct = message.guild_id === undefined;
  const parent: APIMessage | null | undefined = message.referenced_message;
  const replyTo = parent?.author.id === botId ? parent.id : undefined;
  const hasAttachment = message.attachments.length > 0 || Boolean(message.sticker_items?.length || message.poll);
  if (!written && !replyTo && !hasAttachment) return undefined;
  if (!direct && !replyTo && bare === written && !startsAsCommand(written)) return undefined;
  return {
    eventId: message.id,
    sender: sender(message.author),
    chat: message.channel_id,
    direct,
    text: withoutOptionName(bare),
    replyTo,
    mayBeForOthers: !direct && (replyTo ? startsWithMention(bare) : bare === written),
    // In a server, a reply that does not mention the bot arrives empty.
    unread: hasAttachment ? "attachment" : written ? undefined : "text",
    secondHand: forwarded !== undefined,
  };
}
