import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "./server.js";
import { refuse } from "./telegram/content.js";
import { createMethods, now, wireChat, wireMessage } from "./telegram/methods.js";
import { createUpdates } from "./telegram/updates.js";
import { createTranscript, findButton, type RigMessage } from "./transcript.js";

const ANONYMOUS_ADMIN = { id: 1087968824, is_bot: true, first_name: "Group", username: "GroupAnonymousBot" };
const PRESS_TTL_SECONDS = 150;

interface SayOptions {
  threadId?: number;
  replyTo?: RigMessage;
  edited?: boolean;
  forwardedFrom?: number;
  anonymous?: boolean;
  /** The text is the caption of a photo. */
  attachment?: boolean;
  entities?: object[];
  otherBotSpokeLast?: boolean;
}

/** A strict Telegram Bot API on loopback, with long polling. */
export async function start({
  token = "7000001:rig-telegram",
  username = "ApprovalRigBot",
  chatId = -1001000000001,
  users = { alice: 1001, bob: 1002, mallory: 1666 },
  /** Who has pressed Start. */
  started = Object.values(users),
  /** The groups that the bot is in. Default: all. */
  groups = undefined as number[] | undefined,
  webhook = "",
  privacyMode = true,
  ackMs = 15_000,
} = {}) {
  const bot = { id: Number.parseInt(token, 10), is_bot: true, first_name: "Rig", username };
  const transcript = createTranscript();
  const updates = createUpdates();
  const world = {
    bot,
    transcript,
    updates,
    groups,
    webhook,
    started: new Set(started.map(Number)),
    blocked: new Set<number>(),
    moved: new Map<number, number>(),
    otherBotSpokeLast: new Set<number>(),
    /** The chat of each message that a person sent. */
    heard: new Map<number, number>(),
    nextId: 1,
  };
  const methods = createMethods(world);

  const { api, origin, server, close } = await serve(
    {
      name: ({ path }) => path.split("/").pop(),
      operation({ name }) {
        if (/^send(Message|Document)$/i.test(name)) return "post";
        return /^editMessage/i.test(name) ? "edit" : undefined;
      },
      async handle(request) {
        if (!decodeURIComponent(request.path).startsWith(`/bot${token}/`)) throw refuse(401, "Unauthorized");
        const method = methods[request.name.toLowerCase()];
        if (method) return [200, { ok: true, result: await method({ ...request.query, ...request.body }, request) }];
        api.unhandled.push(request.name);
        throw refuse(404, "Not Found");
      },
      fault({ status, retryAfter }) {
        if (status !== 429) return [status, { ok: false, error_code: status, description: "Internal Server Error" }];
        const description = `Too Many Requests: retry after ${retryAfter}`;
        return [429, { ok: false, error_code: 429, description, parameters: { retry_after: retryAfter } }];
      },
    },
    transcript,
  );

  function wireUser(id) {
    const name = Object.keys(users).find((key) => users[key] === Number(id)) ?? `user${id}`;
    return { id: Number(id), is_bot: false, first_name: name, username: name };
  }

  /** In privacy mode a bot hears replies to it, its own commands, and bare commands if it was the last bot to speak. */
  function hears(chat: number, command: RegExpExecArray | null, options: SayOptions) {
    if (chat > 0 || !privacyMode || options.replyTo) return true;
    if (!command) return false;
    return command[1] ? command[1].toLowerCase() === username.toLowerCase() : !world.otherBotSpokeLast.has(chat);
  }

  return {
    ...api,
    platform: "telegram" as const,
    apiUrl: origin,
    token,
    username,
    chatId,
    users,
    dmOf: (user) => Number(user),
    webhook: () => world.webhook,
    /** How many updates no poll has confirmed yet. */
    unconfirmed: updates.unconfirmed,
    ready: async (ms?: number) => void (await api.waitFor(updates.polling, ms)),

    /** A press made while the bot is away waits in the queue, but can no longer be answered after `ackMs`. */
    async click(message: RigMessage, button, userId) {
      const query = {
        id: String(9e12 + world.nextId++),
        from: wireUser(userId),
        chat_instance: String(message.chatId),
        data: findButton(message, button).data,
        message: message.deleted
          ? { message_id: message.id, chat: wireChat(Number(message.chatId)), date: 0 }
          : wireMessage(message, bot),
      };
      if (!updates.push("callback_query", query, PRESS_TTL_SECONDS)) {
        return { delivered: false, reason: "not in allowed_updates" };
      }
      return transcript.expectAck(query.id, "click", userId, ackMs);
    },

    async say(text: string, userId, to = chatId, options: SayOptions = {}) {
      const chat = Number(to);
      if (chat > 0) world.started.add(chat);
      if (options.otherBotSpokeLast) world.otherBotSpokeLast.add(chat);
      const command = /^\/\w{1,64}(?:@(\w+))?/.exec(text);
      if (!hears(chat, command, options)) return { delivered: false, reason: "privacy mode" };
      const id = world.nextId++;
      world.heard.set(id, chat);
      const message = {
        message_id: id,
        chat: wireChat(chat),
        date: now(),
        text,
        from: wireUser(userId),
        ...(command && { entities: [{ type: "bot_command", offset: 0, length: command[0].length }] }),
        ...(options.entities && { entities: options.entities }),
        ...(options.attachment && { text: undefined, caption: text || undefined, photo: [{ file_id: `p${id}` }] }),
        ...(options.anonymous && { from: ANONYMOUS_ADMIN, sender_chat: wireChat(chat) }),
        ...(options.edited && { edit_date: now() }),
        ...(options.replyTo && { reply_to_message: wireMessage(options.replyTo, bot) }),
        ...(options.threadId && { message_thread_id: options.threadId, is_topic_message: true }),
        ...(options.forwardedFrom && {
          forward_origin: { type: "user", date: now(), sender_user: wireUser(options.forwardedFrom) },
        }),
      };
      return { id, delivered: updates.push(options.edited ? "edited_message" : "message", message) };
    },

    /** Another program polls the token until the rig closes, and tries again a moment after each 409. */
    async pollAsOtherProgram() {
      const received = [];
      const poll = async () => {
        const offset = (received.at(-1)?.update_id ?? 0) + 1;
        const answer = await (await fetch(`${origin}/bot${token}/getUpdates?timeout=30&offset=${offset}`)).json();
        received.push(...(answer.result ?? []));
        if (!answer.ok) await sleep(1000);
      };
      const keepPolling = async () => {
        while (server.listening) await poll().catch(() => sleep(100));
      };
      void keepPolling();
      await api.waitFor(updates.polling);
      return received;
    },

    /** As if this much time had passed: queries grow too old to answer, and updates lapse. */
    skip(ms: number) {
      transcript.skip(ms);
      updates.skip(ms);
    },

    /** The last update again under the same id, as after a crash before it was confirmed. */
    redeliver: updates.redeliver,
    drop: () => server.closeAllConnections(),
    block: (user) => void world.blocked.add(Number(user)),

    /** A group becomes a supergroup. */
    migrate(from: number, to: number) {
      world.moved.set(from, to);
      const notice = { message_id: world.nextId++, date: now(), chat: wireChat(from), migrate_to_chat_id: to };
      updates.push("message", { ...notice, from: wireUser(Object.values(users)[0]) });
    },

    async close() {
      updates.release();
      await close();
    },
  };
}
