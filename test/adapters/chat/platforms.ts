import { start as startDiscord } from "../../rigs/chat/discord.js";
import { start as startSlack } from "../../rigs/chat/slack.js";
import { start as startTelegram } from "../../rigs/chat/telegram.js";

/** What differs between the platforms, so that one suite can drive all three. */
export const telegram = {
  name: "telegram",
  start: ({ chats, ...options } = {}) => startTelegram({ groups: chats, ...options }),
  chat: (index) => -1001000000001 - index,
  wrongToken: "7000001:not-the-right-one",
  /** Text that names the bot. In privacy mode, only a command can. */
  mention: (rig, words) => `/${words.replace(/^\w+/, `$&@${rig.username}`)}`,
  reply: (rig, card, words, user, options = {}) => rig.say(words, user, card.chatId, { replyTo: card, ...options }),
  secondHand: (rig, text, user) => rig.say(text, user, rig.dmOf(user), { forwardedFrom: rig.users.mallory }),
};

export const slack = {
  name: "slack",
  start: ({ chats, ...options } = {}) => startSlack({ channels: chats, ...options }),
  chat: (index) => `C0000OPS${String(index + 1).padStart(2, "0")}`,
  wrongToken: "xoxb-not-the-right-one",
  mention: (rig, words) => `<@${rig.botUserId}> ${words}`,
  reply: (rig, card, words, user, options = {}) =>
    rig.say(slack.mention(rig, words), user, card.chatId, { threadId: card.threadId ?? card.id, ...options }),
  secondHand: (rig, text, user) => rig.say(` ${text}`, user, rig.dmOf(user), { botId: "B00000OTHER" }),
};

export const discord = {
  name: "discord",
  start: ({ chats, ...options } = {}) => startDiscord({ channels: chats, ...options }),
  chat: (index) => String(300000000000000001n + BigInt(index)),
  wrongToken: "MTAw.not-the.right-one",
  mention: (rig, words) => `<@${rig.botUserId}> ${words}`,
  reply: (rig, card, words, user, options = {}) => rig.say(words, user, card.chatId, { replyTo: card, ...options }),
  secondHand: (rig, text, user) => rig.say(text, user, rig.dmOf(user), { forwarded: true }),
};

export const PLATFORMS = [telegram, slack, discord];

/** The block of config.json that points at a rig. Alice and Bob may approve; Mallory may not. */
export function channelConfig(rig, overrides = {}) {
  return {
    token: rig.token,
    ...(rig.appToken && { appToken: rig.appToken }),
    apiUrl: rig.apiUrl,
    chats: [String(rig.chatId)],
    approvers: [String(rig.users.alice), String(rig.users.bob)],
    ...overrides,
  };
}
