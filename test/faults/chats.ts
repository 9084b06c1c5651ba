import { channelConfig, discord, slack, telegram } from "../adapters/chat/platforms.js";
import { start as startDiscord } from "../rigs/chat/discord.js";
import { start as startSlack } from "../rigs/chat/slack.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import type { RigMessage } from "../rigs/chat/transcript.js";
import type { Choice } from "./journal.js";

/** A rule allows its commands, so only a pause can hold them. */
export const STEERED_AGENT = "steered";
export const STEERED_CHATS = { telegram: telegram.chat(2), slack: slack.chat(3), discord: discord.chat(3) };

/** Chats are paced one by one, so each agent has its own. */
export const ROUTES = {
  north: { telegram: { approvers: ["1001"] }, discord: { chats: [discord.chat(0)] } },
  south: { slack: { chats: [slack.chat(0)] } },
  east: { telegram: { approvers: ["1002"] } },
  west: { discord: { chats: [discord.chat(1)] }, slack: { chats: [slack.chat(1)] } },
  unwakeable: { discord: { chats: [discord.chat(2)] } },
  hasty: { telegram: { chats: [String(telegram.chat(0))] } },
  pair: { telegram: { chats: [String(telegram.chat(1))] }, slack: { chats: [slack.chat(2)] } },
  [STEERED_AGENT]: Object.fromEntries(
    Object.entries(STEERED_CHATS).map(([platform, chat]) => [platform, { chats: [String(chat)] }]),
  ),
};

/** The policy wants two people for each of its commands. */
export const VOTING_AGENT = "pair";
const PEOPLE = ["alice", "bob"];

export const peopleOn = (rigs: Rig[]) =>
  Object.fromEntries(
    PEOPLE.map((name) => [name, Object.fromEntries(rigs.map((rig) => [rig.platform, String(rig.users[name])]))]),
  );

export const personOf = (rig: Rig, user) => PEOPLE.find((name) => String(rig.users[name]) === String(user));

export async function startChats() {
  const rigs = await Promise.all([
    startTelegram(),
    startSlack({ channels: [0, 1, 2, 3].map(slack.chat) }),
    startDiscord({ channels: [0, 1, 2, 3].map(discord.chat) }),
  ]);
  return { rigs, channels: Object.fromEntries(rigs.map((rig) => [rig.platform, channelConfig(rig)])) };
}

export type Rig = Awaited<ReturnType<typeof startChats>>["rigs"][number];

/** One copy of a request's card. */
export interface Copy {
  rig: Rig;
  message: RigMessage;
  id: string;
  job: string;
}

export const versionsOf = (message: RigMessage) => [...message.history, message];

export function copiesIn(rigs: Rig[]): Copy[] {
  return rigs.flatMap((rig) =>
    rig.messages.flatMap((message) => {
      const { text } = versionsOf(message)[0];
      const id = /^Request (\w{6})(?: · expires|$)/m.exec(text)?.[1];
      return id ? [{ rig, message, id, job: /\bwork (\w+)/.exec(text)[1] }] : [];
    }),
  );
}

export const isOpen = ({ message }: Copy) => message.buttons.some(({ label }) => label === "Deny");

export type Outcome = Choice | "rule" | "expired" | "withdrawn";

const HEADLINES: [RegExp, Outcome][] = [
  [/✅ Allowed once/, "allow-once"],
  [/✅ Allowed always/, "allow-always"],
  [/✅ Allowed\W* by a new rule/, "rule"],
  [/⛔ Denied/, "deny"],
  [/⌛ Expired/, "expired"],
  [/↩️ Withdrawn/, "withdrawn"],
];

export const outcomeIn = (text: string) => HEADLINES.find(([pattern]) => pattern.test(text))?.[1];

/** All that the bot has said, toasts included. */
export const textsIn = (rigs: Rig[]): string[] =>
  rigs.flatMap((rig) => [...rig.acks.flatMap(({ toast }) => toast ?? []), ...rig.messages.map(({ text }) => text)]);

/** What the chats were told in place of a session. A notice with an hourglass says only that news is late. */
export const noticesOf = (id: string, texts: string[]) =>
  texts.flatMap((message) => {
    const status = message.includes(`Request ${id} `) && /Request \w+ (ran|failed|denied)/.exec(message)?.[1];
    return status && !message.includes("⏳") ? [{ status: status === "ran" ? "allowed" : status, message }] : [];
  });

/** In a Telegram direct chat, only its owner is there to answer. */
export const approversOf = ({ rig, message }: Pick<Copy, "rig" | "message">) =>
  rig.platform === "telegram" && Number(message.chatId) > 0 ? [message.chatId] : [rig.users.alice, rig.users.bob];

/** Every attempt to post a pending card, with the status that it got. */
export const cardPosts = (rig: Rig) =>
  rig.calls.flatMap(({ name, body, status, at }) => {
    const chat = /^(sendMessage|chat\.postMessage)$/.test(name)
      ? (body.chat_id ?? body.channel)
      : /^POST \/channels\/(\d+)\/messages$/.exec(name)?.[1];
    const request = chat && /(\w{6}):deny/.exec(JSON.stringify(body))?.[1];
    return request ? [{ request, chat: String(chat), status, at }] : [];
  });

/** The status of a post that landed although sayso is told that it failed. No other fault uses it. */
export const LANDED = 502;
