import type { Transcript } from "../transcript.js";
import { FLAGS, need, readMessage, refuse } from "./content.js";

const DISCORD_EPOCH_MS = 1420070400000n;

export const PERMISSIONS = {
  view: 10n,
  send: 11n,
  embedLinks: 14n,
  attachFiles: 15n,
  readHistory: 16n,
  sendInThreads: 38n,
};

/** Here a direct channel's id is its user's with a 9 in front. */
export const dmOf = (user: string) => `9${user}`;
export const isDirect = (chat: string) => chat.startsWith("9") && chat.length > 18;

/** One server with its people, channels and messages, in the shapes that Discord sends. */
export function createGuild(transcript: Transcript, { appId, guildId, channels, threads, permissions, users }) {
  let counter = 0n;
  const snowflake = () => String(((BigInt(Date.now()) - DISCORD_EPOCH_MS) << 22n) | (++counter & 4095n));

  function user(id: string) {
    const username = id === appId ? "ApprovalRig" : (Object.keys(users).find((name) => users[name] === id) ?? id);
    return { id, username, discriminator: "0", avatar: null, global_name: null, ...(id === appId && { bot: true }) };
  }

  function channel(id: string) {
    if (isDirect(id)) return { id, type: 1, recipients: [user(id.slice(1))] };
    if (threads.includes(id)) return { id, type: 11, guild_id: guildId, name: "deploys", parent_id: channels[0] };
    if (!channels.includes(id)) throw refuse(404, 10003, "Unknown Channel");
    return { id, type: 0, guild_id: guildId, name: "ops", position: 0, permission_overwrites: [] };
  }

  /** What is left of a message under the bot's permissions. An embed beside content is dropped without an error. */
  function permitted(chat: string, params, uploads) {
    if (isDirect(chat)) return params;
    const may = (name: string) => permissions.includes(name);
    const onlyEmbeds = params.embeds?.length > 0 && !params.content;
    if (!may("view")) throw refuse(403, 50001, "Missing Access");
    if (
      !may(threads.includes(chat) ? "sendInThreads" : "send") ||
      (uploads.length > 0 && !may("attachFiles")) ||
      (onlyEmbeds && !may("embedLinks"))
    ) {
      throw refuse(403, 50013, "Missing Permissions");
    }
    if (params.message_reference && !may("readHistory")) {
      throw refuse(400, 160002, "Cannot reply without permission to read message history");
    }
    return may("embedLinks") ? params : { ...params, embeds: [] };
  }

  const blankMessage = (id: string, chat: string, author: string) => ({
    id,
    type: 0,
    channel_id: chat,
    author: user(author),
    content: "",
    timestamp: new Date().toISOString(),
    mentions: [],
    mention_roles: [],
    attachments: [],
    embeds: [],
    components: [],
  });

  const store = (uploads) => uploads.map(({ name, content }) => ({ id: snowflake(), name, content }));

  return {
    snowflake,
    user,
    channel,
    permitted,
    blankMessage,
    member: (id: string) => ({ user: user(id), roles: [], joined_at: new Date().toISOString(), permissions: "0" }),

    wire({ id, chatId, raw, files, under }) {
      const { content = "", flags = 0, embeds = [], components = [], nonce } = raw;
      const attachments = files.map((file) => ({ id: file.id, filename: file.name, size: file.content.length }));
      const reply = under && { type: 19, referenced_message: blankMessage(under, chatId, appId) };
      return { ...blankMessage(id, chatId, appId), ...reply, content, flags, embeds, components, nonce, attachments };
    },

    /** `viewer` is the user whose interaction this answers. */
    post(chatId: string, params, uploads, viewer?: string) {
      const files = store(uploads);
      const { message_id: parent, fail_if_not_exists: mustExist = true } = params.message_reference ?? {};
      const isGone = transcript.messages.some((m) => m.id === parent && (m.deleted || m.chatId !== chatId));
      need(!(isGone && mustExist), "message_reference", "Unknown message");
      const ephemeralTo = viewer && params.flags & FLAGS.ephemeral ? viewer : null;
      return transcript.add({
        id: snowflake(),
        chatId,
        ...readMessage(params, files),
        files,
        raw: params,
        under: isGone ? undefined : parent,
        ephemeralTo,
      });
    },

    /** Fields that are left out stay, except `allowed_mentions`. */
    edit(message, params, uploads) {
      if (!message || message.deleted) throw refuse(404, 10008, "Unknown Message");
      const flags = (params.flags ?? message.raw.flags ?? 0) & ~FLAGS.loading;
      const raw = { ...message.raw, ...params, allowed_mentions: params.allowed_mentions, flags };
      const kept = message.files.filter((file) => params.attachments?.some(({ id }) => id === file.id) ?? true);
      const files = [...kept, ...store(uploads)];
      return transcript.edit(message, { ...readMessage(raw, files), files, raw });
    },

    find(chat: string, id: string) {
      channel(chat);
      const found = transcript.messages.find((m) => m.chatId === chat && m.id === id && !m.deleted && !m.ephemeralTo);
      if (!found) throw refuse(404, 10008, "Unknown Message");
      return found;
    },
  };
}
