import { createHash } from "node:crypto";
import {
  type APIApplication,
  type APIChannel,
  type APIInteraction,
  type APIMessage,
  ChannelType,
  GatewayDispatchEvents,
  type GatewayMessageCreateDispatchData,
  InteractionResponseType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from "discord.js";
import { RecentIds } from "../../../src/base/recent-ids.js";
import {
  type Channel,
  ChannelError,
  type ChatEvent,
  type ChatTarget,
  type Inbox,
  type MessageRef,
  type Place,
  type RateLimit,
} from "../../../src/model/channel.js";
import { line, type Message } from "../../../src/model/message.js";
import { checkTarget } from "../config-checks.js";
import { CONNECT_TIMEOUT_MS, tryReply } from "../faults.js";
import { PlatformConnection } from "../platform-connection.js";
import { PASTED_APPROVE } from "./command-form.js";
import { registerCommands } from "./commands.js";
import { DISCORD_IDS, type DiscordConfig } from "./config.js";
import { readCommand, readMessage, readPress } from "./events.js";
import { cannotPost, discordFault, NoReplies } from "./faults.js";
import { Gateway } from "./gateway.js";
import { type DiscordPayload, fits, render } from "./render.js";
import { createCall, type RestCall } from "./rest.js";

const NONCE_MAX_CHARS = 25;
const RETRY_REPLIES_MS = 600_000;
const HOLDS_NO_MESSAGES = [ChannelType.GuildCategory, ChannelType.GuildForum, ChannelType.GuildMedia];

export class DiscordChannel implements Channel {
  readonly hasButtons = true;
  readonly fits = fits;
  readonly #call: RestCall;
  /** Discord counts a second ack of one event as an error, so a redelivery is dropped before it is acknowledged. */
  readonly #seen = new RecentIds();
  /** Whose each direct channel is, since the config and so a remedy name the person. */
  readonly #recipients = new Map<string, string>();
  /** The channels where the bot lacks Read Message History, and posts plain messages for a while. */
  readonly #noRepliesUntil = new Map<string, number>();
  #connection: PlatformConnection | undefined;

  constructor(private readonly config: DiscordConfig) {
    this.#call = createCall(config);
  }

  start(inbox: Inbox): Promise<void> {
    const connection = new PlatformConnection("Discord", inbox);
    this.#connection = connection;
    return connection.open(() =>
      this.#connect(inbox, connection).catch((error) => connection.fail(discordFault(error))),
    );
  }

  async stop(): Promise<void> {
    this.#connection?.close();
  }

  async locate(target: ChatTarget): Promise<Place> {
    checkTarget(DISCORD_IDS, target);
    const { kind, id } = target;
    const channel = await (kind === "user"
      ? this.#call<APIChannel>("POST", Routes.userChannels(), { body: { recipient_id: id } }, id)
      : this.#call<APIChannel>("GET", Routes.channel(id), {}, id));
    if (HOLDS_NO_MESSAGES.includes(channel.type)) throw cannotPost(id, "not a text channel");
    if (kind === "user") this.#recipients.set(channel.id, id);
    return { chat: channel.id, verb: PASTED_APPROVE };
  }

  async post(place: Place, message: Message, key: string): Promise<MessageRef> {
    // A nonce is unique for its author, not for its channel.
    const nonce = createHash("sha256").update(`${place.chat} ${key}`).digest("base64url").slice(0, NONCE_MAX_CHARS);
    const { chat, under } = place;
    const once = { nonce, enforce_nonce: true };
    if (!under || performance.now() < (this.#noRepliesUntil.get(chat) ?? 0)) return this.#send(chat, message, once);
    try {
      const message_reference = { message_id: under, fail_if_not_exists: false };
      return await this.#send(chat, message, { ...once, message_reference });
    } catch (error) {
      if (!(error instanceof NoReplies)) throw error;
      this.#noRepliesUntil.set(chat, performance.now() + RETRY_REPLIES_MS);
      return this.#send(chat, message, once);
    }
  }

  async update(ref: MessageRef, message: Message): Promise<void> {
    const route = Routes.channelMessage(ref.chat, ref.id);
    await sendRendered(message, (rendered) => this.#call("PATCH", route, rendered, ref.chat));
  }

  rateLimits(): RateLimit[] {
    return [
      { count: 50, perMs: 1000, scope: "channel" },
      { count: 5, perMs: 5000, scope: "chat", only: "post" },
      { count: 5, perMs: 5000, scope: "chat", only: "update" },
    ];
  }

  async #connect(inbox: Inbox, connection: PlatformConnection): Promise<void> {
    const app = await this.#call<APIApplication>("GET", Routes.currentApplication());
    if (app.interactions_endpoint_url) {
      inbox.warn(
        "Discord sends this bot's presses elsewhere. Clear Interactions Endpoint URL in the Developer Portal.",
      );
    }
    await registerCommands(this.#call, app.id).catch((error: unknown) => {
      const { fault, message, retryAfterMs = 0 } = discordFault(error);
      const passesSoon = fault === "unavailable" || (fault === "rate-limited" && retryAfterMs < CONNECT_TIMEOUT_MS);
      if (passesSoon) throw error;
      inbox.warn(`/approve is not registered on Discord; buttons and mentions still work. ${message}`);
    });
    connection.signal.throwIfAborted();

    const gateway = new Gateway(this.config, connection, inbox);
    gateway.client.ws.on(GatewayDispatchEvents.InteractionCreate, (interaction: APIInteraction) => {
      const isNew = this.#seen.remember(interaction.id);
      if (isNew) void tryReply(inbox, this.#handleInteraction(interaction, inbox));
    });
    gateway.client.ws.on(GatewayDispatchEvents.MessageCreate, (message: GatewayMessageCreateDispatchData) => {
      void tryReply(inbox, this.#handleMessage(message, app.bot?.id ?? app.id, inbox));
    });
    await gateway.connect();
  }

  /** The decision does not wait for the ack, and stands even if that came too late. */
  async #handleInteraction(interaction: APIInteraction, inbox: Inbox): Promise<void> {
    const { id, token, application_id: appId } = interaction;
    const ack = (body: object): Promise<boolean> =>
      this.#call("POST", Routes.interactionCallback(id, token), { body, auth: false }).then(
        () => true,
        () => false,
      );
    const press = readPress(interaction);
    const text = readCommand(interaction);
    if (press) {
      const [acked, reply] = await Promise.all([
        ack({ type: InteractionResponseType.DeferredMessageUpdate }),
        inbox.press(press),
      ]);
      if (!acked) return this.#replyLate(press, reply, inbox);
      if (!reply) return;
      const { body, files } = render(reply);
      const flags = (body.flags ?? 0) | MessageFlags.Ephemeral;
      await this.#call("POST", Routes.webhook(appId, token), { body: { ...body, flags }, files, auth: false });
    } else if (text) {
      const [acked, reply] = await Promise.all([
        ack({
          type: InteractionResponseType.DeferredChannelMessageWithSource,
          data: { flags: MessageFlags.Ephemeral },
        }),
        inbox.text(text),
      ]);
      if (!acked) return this.#replyLate(text, reply, inbox);
      const placeholder = Routes.webhookMessage(appId, token);
      await this.#call(reply ? "PATCH" : "DELETE", placeholder, { ...(reply && render(reply)), auth: false });
    }
  }

  /** Without an ack in time, as when a resumed session replays a press, there is no private way left to reply. */
  async #replyLate({ chat, sender }: ChatEvent, reply: Message | undefined, inbox: Inbox): Promise<void> {
    if (!reply) return;
    const person = { text: "You", mention: { discord: sender.id } };
    const note = line(person, ", that did arrive, though Discord may have shown it as failed.");
    const explained = { ...reply, blocks: [...reply.blocks, note] };
    inbox.posted(reply, await this.#send(chat, fits(explained) ? explained : reply));
  }

  /** Only an interaction can be answered privately, so this reply is in the chat. */
  async #handleMessage(message: GatewayMessageCreateDispatchData, botId: string, inbox: Inbox): Promise<void> {
    const text = readMessage(message, botId);
    const reply = text && (await inbox.text(text));
    if (!reply) return;
    // A plain message, since Discord's own reply needs the Read Message History permission.
    inbox.posted(reply, await this.#send(message.channel_id, reply));
  }

  async #send(chat: string, message: Message, more?: RESTPostAPIChannelMessageJSONBody): Promise<MessageRef> {
    const about = this.#recipients.get(chat) ?? chat;
    const sent = await sendRendered(message, ({ body, files }) =>
      this.#call<APIMessage>("POST", Routes.channelMessages(chat), { body: { ...body, ...more }, files }, about),
    );
    if (message.file && sent.attachments.length === 0) throw new ChannelError("rejected", "Discord dropped the file.");
    return { chat, id: sent.id, thread: sent.referenced_message?.id };
  }
}

/** The file with a message's exact text is a convenience, so a bot that may not attach files goes without it. */
async function sendRendered<T>(message: Message, send: (rendered: DiscordPayload) => Promise<T>): Promise<T> {
  const rendered = render(message);
  try {
    return await send(rendered);
  } catch (error) {
    const { fault } = discordFault(error);
    const hasOptionalFile = !message.file && rendered.files.length > 0;
    if (error instanceof NoReplies || !hasOptionalFile || (fault !== "refused" && fault !== "rejected")) throw error;
    return send(render(message, false));
  }
}
