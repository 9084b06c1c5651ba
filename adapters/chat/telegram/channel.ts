import { setTimeout as sleep } from "node:timers/promises";
import { type Api, InputFile } from "grammy";
import type {
  CallbackQuery,
  MaybeInaccessibleMessage,
  MessageEntity,
  ReplyParameters,
  Update,
  User,
} from "grammy/types";
import type { Channel, ChatTarget, Inbox, MessageRef, Place, RateLimit } from "../../../src/model/channel.js";
import type { Message } from "../../../src/model/message.js";
import { checkTarget } from "../config-checks.js";
import { CALL_TIMEOUT_MS, tryReply } from "../faults.js";
import { PlatformConnection } from "../platform-connection.js";
import { type ApiSignal, createApi } from "./api.js";
import { Chats } from "./chats.js";
import { CHAT_AND_TOPIC, TELEGRAM_IDS, type TelegramConfig } from "./config.js";
import { readPress, readText } from "./events.js";
import { hasWebhook, isUnchanged, mentionsStranger, successor, telegramFault } from "./faults.js";
import { fillMenu } from "./menu.js";
import { POLL_MS, Poller } from "./poll.js";
import { fits, render, toast } from "./render.js";

/** Telegram stops waiting for an answer to a press after about 15 s. */
const TOAST_WAIT_MS = 8000;
/** A toast fades before more than this is read, so a longer reply waits to be dismissed. */
const GLANCE_CHARS = 80;
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };
export class TelegramChannel implements Channel {
  readonly hasButtons = true;
  readonly keepsPressesMs = 150_000;
  readonly fits = fits;
  readonly #api: Api;
  readonly #poller: Poller;
  readonly #chats = new Chats();
  #connection: PlatformConnection | undefined;
  #inbox: Inbox | undefined;
  #username = "";
  /** The latest press, until its outcome is on disk. */
  #pressInHand: string | undefined;

  constructor(config: TelegramConfig) {
    this.#api = createApi(config, CALL_TIMEOUT_MS);
    this.#poller = new Poller(createApi(config, POLL_MS + CALL_TIMEOUT_MS));
  }

  start(inbox: Inbox): Promise<void> {
    const connection = new PlatformConnection("Telegram", inbox);
    this.#connection = connection;
    this.#inbox = inbox;
    return connection.open(() => this.#connect(inbox, connection).catch(rethrow));
  }

  async stop(): Promise<void> {
    this.#connection?.close();
  }

  async locate(target: ChatTarget): Promise<Place> {
    checkTarget(TELEGRAM_IDS, target);
    const [, chat = "", thread] = CHAT_AND_TOPIC.exec(target.id) ?? [];
    await this.#inChat(chat, (current) => this.#api.getChat(current));
    // In privacy mode, a group's bare command reaches only the bot that spoke last.
    const verb = chat.startsWith("-") ? `/approve@${this.#username}` : "/approve";
    return { chat, verb, ...(thread && { thread }) };
  }

  post(place: Place, message: Message): Promise<MessageRef> {
    // The General topic is number 1, and takes messages only without that number.
    const topic = place.thread && place.thread !== "1" ? Number(place.thread) : undefined;
    const [chatOfParent, message_id] = this.#chats.address({ chat: place.chat, id: place.under ?? "" });
    return this.#inChat(place.chat, (chat) => {
      // A group that has become a supergroup numbers its messages afresh.
      const isReply = place.under !== undefined && chatOfParent === chat;
      const reply_parameters = isReply ? { message_id, allow_sending_without_reply: true } : undefined;
      return this.#send(chat, message, { message_thread_id: topic, reply_parameters });
    });
  }

  async update(ref: MessageRef, message: Message): Promise<void> {
    const { text, entities, reply_markup } = render(message);
    try {
      await this.#withMentions(entities, (entities) =>
        this.#api.editMessageText(...this.#chats.address(ref), text, { ...NO_PREVIEW, entities, reply_markup }),
      );
    } catch (error) {
      if (!isUnchanged(error)) rethrow(error);
    }
  }

  rateLimits(place: Place): RateLimit[] {
    const overall: RateLimit = { count: 30, perMs: 1000, scope: "channel" };
    const burst: RateLimit = { count: 5, perMs: 1000, scope: "chat" };
    if (!place.chat.startsWith("-")) return [overall, burst, { count: 30, perMs: 30_000, scope: "chat" }];
    const perMinute: RateLimit = { count: 20, perMs: 60_000, scope: "chat" };
    return [overall, burst, { ...perMinute, only: "post" }, { ...perMinute, only: "update" }];
  }

  async #connect(inbox: Inbox, connection: PlatformConnection): Promise<void> {
    const signal = connection.signal as ApiSignal;
    const bot = await this.#api.getMe(signal);
    this.#username = bot.username;
    if ((await this.#api.getWebhookInfo(signal)).url) throw hasWebhook();
    const handle = (update: Update): Promise<void> => this.#handle(update, bot, inbox);
    await this.#poller.catchUp(handle, connection.signal);
    this.#poller.run(handle, connection.signal).catch((error: unknown) => connection.fail(telegramFault(error)));
    // The menu is only a convenience.
    fillMenu(this.#api, signal).catch(() => {});
  }

  /** Resolves once the outcome is on disk. Replies go out on their own, so that they hold up no poll. */
  async #handle({ message, callback_query: query }: Update, bot: User, inbox: Inbox): Promise<void> {
    if (query) {
      await this.#handlePress(query, inbox);
    } else if (message?.migrate_to_chat_id) {
      this.#moved(String(message.chat.id), String(message.migrate_to_chat_id));
    } else if (message) {
      const text = readText(message, bot, this.#chats);
      const reply = text && (await inbox.text(text));
      if (reply) void tryReply(inbox, this.#replyTo(message, reply, inbox).catch(rethrow));
    }
  }

  async #handlePress(query: CallbackQuery, inbox: Inbox): Promise<void> {
    const press = readPress(query, this.#chats);
    const key = JSON.stringify({ ...press, eventId: undefined });
    // Somebody who gets no answer presses again and again, and after an outage those presses arrive together.
    if (this.#pressInHand === key) return void this.#showToast(query);
    const reply = press ? inbox.press(press) : Promise.resolve(undefined);
    this.#pressInHand = key;
    void tryReply(inbox, this.#answer(query, reply, inbox).catch(rethrow));
    await reply;
    if (this.#pressInHand === key) this.#pressInHand = undefined;
  }

  /** A reply that misses its toast goes in the chat, as it does for a press that has waited out a restart. */
  async #answer(query: CallbackQuery, pending: Promise<Message | undefined>, inbox: Inbox): Promise<void> {
    const early = await Promise.race([pending, sleep(TOAST_WAIT_MS, undefined, { ref: false })]);
    const wasShown = await this.#showToast(query, early);
    const reply = await pending;
    if (reply && !wasShown && query.message) await this.#replyTo(query.message, reply, inbox);
  }

  /** Ends the button's spinner, and says whether the reply was shown with that. */
  async #showToast(query: CallbackQuery, reply?: Message): Promise<boolean> {
    const text = reply && !reply.explains ? toast(reply) : undefined;
    const answered = await this.#api
      .answerCallbackQuery(query.id, { text, show_alert: (text?.length ?? 0) > GLANCE_CHARS })
      .catch(() => false);
    return answered && Boolean(text);
  }

  async #replyTo(message: MaybeInaccessibleMessage, reply: Message, inbox: Inbox): Promise<void> {
    const ref = await this.#send(String(message.chat.id), reply, {
      message_thread_id: message.is_topic_message ? message.message_thread_id : undefined,
      reply_parameters: { message_id: message.message_id, allow_sending_without_reply: true },
    });
    inbox.posted(reply, ref);
  }

  async #send(
    chat: string,
    message: Message,
    where: { message_thread_id?: number; reply_parameters?: ReplyParameters },
  ): Promise<MessageRef> {
    const { text, entities, reply_markup } = render(message);
    const { file } = message;
    const sent = file
      ? await this.#api.sendDocument(chat, new InputFile(Buffer.from(file.text), file.name), {
          ...where,
          caption: text,
          caption_entities: entities,
        })
      : await this.#withMentions(entities, (entities) =>
          this.#api.sendMessage(chat, text, { ...where, ...NO_PREVIEW, entities, reply_markup }),
        );
    // In a topic, a message that replies to nothing is said to reply to the topic's first.
    const parent = sent.reply_to_message?.message_id;
    const isReply = parent !== undefined && parent === where.reply_parameters?.message_id;
    const ref = this.#chats.refOf(sent.chat.id, sent.message_id);
    return isReply ? { ...ref, thread: this.#chats.refOf(sent.chat.id, parent).id } : ref;
  }

  /** A card matters more than its mentions, so it goes without them if Telegram refuses one. */
  async #withMentions<T>(entities: MessageEntity[], call: (entities: MessageEntity[]) => Promise<T>): Promise<T> {
    try {
      return await call(entities);
    } catch (error) {
      if (!mentionsStranger(error)) throw error;
      this.#inbox?.warn("a message went without its mentions; each of its people must open the bot and press Start");
      return call(entities.filter(({ type }) => type !== "text_mention"));
    }
  }

  /** Makes the call in the configured chat, or in the supergroup that it has become. */
  async #inChat<T>(configured: string, call: (chat: string) => Promise<T>): Promise<T> {
    this.#chats.track(configured);
    try {
      return await call(this.#chats.current(configured));
    } catch (error) {
      const supergroup = successor(error) ?? rethrow(error);
      this.#moved(configured, supergroup);
      return call(supergroup).catch(rethrow);
    }
  }

  #moved(from: string, to: string): void {
    const isNews = this.#chats.move(from, to);
    if (!isNews) return;
    this.#inbox?.warn(`Telegram group ${from} has become supergroup ${to}. Cards go there; put that id in the config.`);
  }
}

function rethrow(error: unknown): never {
  throw telegramFault(error);
}
