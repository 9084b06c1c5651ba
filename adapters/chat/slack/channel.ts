import { App, type BlockButtonAction, type RespondFn, webApi } from "@slack/bolt";
import type { Channel, ChatTarget, Inbox, MessageRef, Place, RateLimit } from "../../../src/model/channel.js";
import { code, line, type Message } from "../../../src/model/message.js";
import { checkTarget } from "../config-checks.js";
import { tryReply } from "../faults.js";
import { PlatformConnection } from "../platform-connection.js";
import { clientOptions, silent } from "./client-options.js";
import { slashCommand } from "./command-name.js";
import { SLACK_IDS, type SlackConfig } from "./config.js";
import { type ChatMessage, chatMessage, type Identity, readCommand, readMessage, readPress } from "./events.js";
import { cannotPost, isClosedThread, isMissingScope, lacksScope, slackFault, socketFault } from "./faults.js";
import { RECOUNT_MS } from "./other-connections.js";
import { fits, render } from "./render.js";
import { createReceiver } from "./socket.js";
import { upload } from "./upload.js";

const NO_PREVIEW = { unfurl_links: false, unfurl_media: false };

export class SlackChannel implements Channel {
  readonly hasButtons = true;
  readonly threadsHideButtons = true;
  readonly fits = fits;
  readonly #web: webApi.WebClient;
  readonly #command: string;
  readonly #names = new Map<string, Promise<string>>();
  /** When each person last pressed or typed something that came at the first try. */
  readonly #lastActedAt = new Map<string, number>();
  #connection: PlatformConnection | undefined;
  #name = "sayso";
  #scopes: string[] | undefined;

  constructor(
    private readonly config: SlackConfig,
    private readonly recountMs = RECOUNT_MS,
  ) {
    this.#web = new webApi.WebClient(config.token, clientOptions(config));
    this.#command = slashCommand(config.command);
  }

  start(inbox: Inbox): Promise<void> {
    const connection = new PlatformConnection("Slack", inbox);
    this.#connection = connection;
    return connection.open(() => this.#connect(inbox, connection).catch(rethrow()));
  }

  async stop(): Promise<void> {
    this.#connection?.close();
  }

  async locate(target: ChatTarget): Promise<Place> {
    checkTarget(SLACK_IDS, target);
    const chat = /^[UW]/.test(target.id) ? this.#openDirect(target.id) : this.#checkMember(target.id);
    return { chat: await chat.catch(rethrow(target.id)), verb: this.#command };
  }

  post({ chat, under, mustBeSeen = false }: Place, given: Message): Promise<MessageRef> {
    // In a channel, the app hears only what mentions it.
    const hint = line("In the thread, begin with ", code(`@${this.#name}`), ".");
    const message = given.invitesReply && /^[CG]/.test(chat) ? { ...given, blocks: [...given.blocks, hint] } : given;
    // An upload cannot be in a thread and in the channel too.
    const thread = mustBeSeen && message.file ? undefined : under;
    return this.#send(chat, message, thread, mustBeSeen)
      .catch((error: unknown) => (thread && isClosedThread(error) ? this.#send(chat, message) : Promise.reject(error)))
      .catch(rethrow(chat));
  }

  async update(ref: MessageRef, message: Message): Promise<void> {
    const updated = this.#web.chat.update({ channel: ref.chat, ts: ref.id, ...render(message), parse: "none" });
    await updated.catch(rethrow(ref.chat));
  }

  rateLimits(): RateLimit[] {
    return [
      { count: 4, perMs: 1000, scope: "chat", only: "post" },
      { count: 20, perMs: 20_000, scope: "chat", only: "post" },
      { count: 50, perMs: 60_000, scope: "channel", only: "update" },
    ];
  }

  async #connect(inbox: Inbox, connection: PlatformConnection): Promise<void> {
    // Given a token, Bolt makes this call in its constructor, where a failure ends the process.
    const {
      user_id: botUserId = "",
      user: name = "sayso",
      bot_id: botId,
      response_metadata,
    } = await this.#web.auth.test();
    connection.signal.throwIfAborted();
    this.#name = name;
    this.#scopes = response_metadata?.scopes;
    const app = new App({
      receiver: createReceiver(this.config, connection, inbox, this.recountMs),
      authorize: async () => ({ botToken: this.config.token, botId, botUserId }),
      clientOptions: clientOptions(this.config),
      convoStore: false,
      logger: silent,
    });
    this.#listen(app, { userId: botUserId, name, command: this.#command }, inbox);
    await app.start().catch((error: unknown) => connection.fail(socketFault(error)));
  }

  #listen(app: App, bot: Identity, inbox: Inbox): void {
    // A decision stands even if the socket has gone before its ack.
    app.action<BlockButtonAction>(/./, async ({ ack, body, respond }) => {
      void tryReply(inbox, ack());
      this.#lastActedAt.set(body.user.id, Date.now());
      const press = readPress(body);
      await respondWith(respond, press && (await inbox.press(press)), inbox);
    });
    app.command(/./, async ({ ack, body, respond }) => {
      void tryReply(inbox, ack());
      this.#lastActedAt.set(body.user_id, Date.now());
      const text = readCommand(body, this.#command);
      if (text) await respondWith(respond, await inbox.text(text), inbox);
      else inbox.warn(`Slack sent ${body.command}, but channels.slack.command is ${this.#command}. Make them agree.`);
    });
    app.event(/^(message|app_mention)$/, async ({ event, context }) => {
      const { data } = chatMessage.safeParse(event);
      if (data) await this.#handleMessage(data, Boolean(context.retryNum), bot, inbox);
    });
  }

  async #handleMessage(message: ChatMessage, isRetry: boolean, bot: Identity, inbox: Inbox): Promise<void> {
    const text = readMessage(message, bot);
    if (!text) return;
    const { user, channel, ts, thread_ts } = message;
    // Slack tries a message again for minutes after an outage, while newer ones arrive at once.
    const overtaken = isRetry && Number(ts) * 1000 < (this.#lastActedAt.get(user) ?? 0);
    if (!isRetry) this.#lastActedAt.set(user, Date.now());
    const reply = await inbox.text({ ...text, overtaken, sender: { id: user, name: await this.#nameOf(user) } });
    if (!reply) return;
    const sent = this.#web.chat.postEphemeral({ channel, user, thread_ts, ...render(reply) });
    await tryReply(inbox, sent.catch(rethrow(channel)));
  }

  async #send(channel: string, message: Message, thread?: string, broadcast = false): Promise<MessageRef> {
    const { text, blocks } = render(message);
    if (message.file) {
      const missing = ["files:write", "files:read"].find((scope) => !this.#granted(scope));
      if (missing) throw lacksScope(missing);
      return { chat: channel, id: await upload(this.#web, channel, message.file, text, thread), thread };
    }
    const sent = await this.#web.chat.postMessage({
      channel,
      ...(thread && broadcast ? { thread_ts: thread, reply_broadcast: true } : { thread_ts: thread }),
      text,
      blocks,
      mrkdwn: false,
      ...NO_PREVIEW,
    });
    return { chat: sent.channel ?? channel, id: sent.ts ?? "", thread: sent.message?.thread_ts };
  }

  /** Without the scope, posting to the member's id opens the same chat. */
  async #openDirect(user: string): Promise<string> {
    if (!this.#granted("im:write")) return user;
    return (await this.#web.conversations.open({ users: user })).channel?.id ?? user;
  }

  /** Where the app may not look, the first post finds out. */
  async #checkMember(chat: string): Promise<string> {
    if (chat.startsWith("D") || !this.#granted("channels:read") || this.#scopes?.includes("chat:write.public")) {
      return chat;
    }
    try {
      const { channel } = await this.#web.conversations.info({ channel: chat });
      if (channel?.is_archived) throw cannotPost(chat, "is_archived");
      if (channel?.is_member === false) throw cannotPost(chat, "not_in_channel");
    } catch (error) {
      if (!isMissingScope(error)) throw error;
    }
    return chat;
  }

  /** One look-up for each person, which also keeps their messages in order. */
  #nameOf(user: string): Promise<string> {
    if (!this.#granted("users:read")) return Promise.resolve(user);
    const name =
      this.#names.get(user) ??
      this.#web.users.info({ user }).then(
        (found) => found.user?.name ?? user,
        () => {
          this.#names.delete(user);
          return user;
        },
      );
    this.#names.set(user, name);
    return name;
  }

  #granted(scope: string): boolean {
    return this.#scopes?.includes(scope) ?? true;
  }
}

/** Without `replace_original: false`, the reply to a press would overwrite the card. */
async function respondWith(respond: RespondFn, reply: Message | undefined, inbox: Inbox): Promise<void> {
  if (reply) await tryReply(inbox, respond({ ...render(reply), response_type: "ephemeral", replace_original: false }));
}

function rethrow(chat?: string): (error: unknown) => never {
  return (error) => {
    throw slackFault(error, chat);
  };
}
