import { invocation } from "./discord/commands.js";
import { INTENTS, openGateway } from "./discord/gateway.js";
import { createGuild, dmOf, isDirect, PERMISSIONS } from "./discord/guild.js";
import { createRest, payloadOf } from "./discord/routes.js";
import { serve } from "./server.js";
import { createTranscript, findButton, type RigMessage } from "./transcript.js";

interface SayOptions {
  /** A plain message, even if it names a slash command. */
  asText?: boolean;
  pasted?: boolean;
  edited?: boolean;
  bot?: boolean;
  replyTo?: RigMessage;
  forwarded?: boolean;
  attachment?: boolean;
  /** The reply's mention of its parent's author is switched off. */
  quiet?: boolean;
}

function fault({ status, retryAfter }) {
  if (status !== 429) return [status, { code: 0, message: `${status}: Internal Server Error` }];
  const headers = {
    "retry-after": Math.ceil(retryAfter),
    "x-ratelimit-limit": 5,
    "x-ratelimit-remaining": 0,
    "x-ratelimit-reset-after": retryAfter,
    "x-ratelimit-scope": "user",
  };
  return [429, { message: "You are being rate limited.", retry_after: retryAfter, global: false }, headers];
}

function operation(request) {
  if (/^POST \/channels\/\d+\/messages$/.test(request.name)) return "post";
  const updates = request.name.endsWith("/callback") && payloadOf(request).type === 7;
  return updates || /^PATCH .*\/messages\//.test(request.name) ? "edit" : undefined;
}

/** A strict Discord REST API and gateway on loopback, for a bot with no privileged intent. */
export async function start({
  chatId = "300000000000000001",
  guildId = "200000000000000001",
  channels = [chatId],
  threads = [] as string[],
  /** The bot's, in every channel of the server. */
  permissions = Object.keys(PERMISSIONS),
  appId = "100000000000000001",
  token = `${Buffer.from(appId).toString("base64url")}.rig.discord`,
  users = { alice: "400000000000000001", bob: "400000000000000002", mallory: "400000000000000666" },
  closedDms = [] as string[],
  /** What remains of the day's 1,000 identifies. */
  sessionsLeft = 1000,
  endpointUrl = null as string | null,
  ackMs = 3000,
  heartbeatMs = 41_250,
} = {}) {
  const transcript = createTranscript();
  const guild = createGuild(transcript, { appId, guildId, channels, threads, permissions, users });
  const commands = [];
  const interactions = new Map();
  const options = { token, appId, closedDms, sessionsLeft, endpointUrl, ackMs };
  const world = { ...options, transcript, guild, commands, interactions, announce };
  const name = ({ method, path }) => `${method} ${decodeURIComponent(path).replace(/^\/api\/v10/, "")}`;
  const platform = { name, operation, handle: createRest(world), fault };
  const { api, origin, server, close } = await serve(platform, transcript);

  const gatewayUrl = origin.replace("http", "ws");
  const ready = () => ({
    user: guild.user(appId),
    guilds: [{ id: guildId, unavailable: true }],
    resume_gateway_url: gatewayUrl,
    application: { id: appId, flags: 0 },
  });
  const gateway = openGateway(server, { token, heartbeatMs, ready });
  Object.assign(world, { gateway, gatewayUrl, unhandled: api.unhandled });
  let repeatLast: () => boolean;

  /** Without the privileged intent, a server's messages arrive empty unless they mention the bot. */
  function announce(type: string, message) {
    if (isDirect(message.channel_id)) return gateway.dispatch(type, message, INTENTS.directMessages);
    const readable = [message.author, ...message.mentions].some(({ id }) => id === appId);
    const seen = { ...message, guild_id: guildId, ...(!readable && { content: "", attachments: [] }) };
    return gateway.dispatch(type, seen, INTENTS.guildMessages);
  }

  async function interact(data: object, userId: string, chat: string, source?: RigMessage) {
    if (!gateway.hasSession()) return { delivered: false, reason: "bot offline" };
    const id = guild.snowflake();
    const interaction = {
      id,
      token: `itoken${id}`,
      type: source ? 3 : 2,
      data,
      application_id: appId,
      channel: guild.channel(chat),
      app_permissions: "0",
      entitlements: [],
      authorizing_integration_owners: { 0: guildId },
      ...(source && { message: guild.wire(source) }),
      ...(isDirect(chat) ? { user: guild.user(userId) } : { guild_id: guildId, member: guild.member(userId) }),
    };
    interactions.set(interaction.token, { id, userId, chatId: chat, source, at: Date.now() });
    const acked = transcript.expectAck(id, source ? "click" : "command", userId, ackMs);
    repeatLast = () => gateway.dispatch("INTERACTION_CREATE", interaction);
    repeatLast();
    return acked;
  }

  return {
    ...api,
    platform: "discord" as const,
    apiUrl: `${origin}/api`,
    token,
    appId,
    guildId,
    chatId,
    users,
    dmOf,
    botUserId: appId,
    commands,
    stats: gateway.stats,
    ready: async (ms?: number) => void (await api.waitFor(gateway.online, ms)),

    click(message: RigMessage, button, userId: string) {
      const data = { component_type: 2, custom_id: findButton(message, button).data };
      return interact(data, userId, String(message.chatId), message);
    },

    /** "/name ..." is a slash command if the bot has registered it for that place, and otherwise a plain message. */
    async say(
      text: string,
      userId: string,
      to = chatId,
      { asText, pasted, edited, bot, replyTo, forwarded, attachment, quiet }: SayOptions = {},
    ) {
      const command = !(asText || edited || forwarded) && invocation(commands, text, isDirect(to), pasted);
      if (command) return interact(command, userId, to);
      // A reply mentions the author of the message that it answers.
      const mentioned = [
        ...[...text.matchAll(/<@!?(\d+)>/g)].map(([, id]) => id),
        ...(replyTo && !quiet ? [appId] : []),
      ];
      const message = {
        ...guild.blankMessage(guild.snowflake(), to, userId),
        ...(forwarded
          ? { message_reference: { type: 1 }, message_snapshots: [{ message: { content: text } }] }
          : { content: text, mentions: mentioned.map(guild.user) }),
        ...(replyTo && { type: 19, referenced_message: guild.wire(replyTo) }),
        ...(attachment && { attachments: [{ id: guild.snowflake(), filename: "photo.png", size: 1 }] }),
        ...(bot && { author: { ...guild.user(userId), bot } }),
      };
      repeatLast = () => announce(edited ? "MESSAGE_UPDATE" : "MESSAGE_CREATE", message);
      if (repeatLast()) return { delivered: true, id: message.id };
      return { delivered: false, reason: "bot offline, or no message intent" };
    },

    /** Somebody adds the bot with an invite link, which decides its permissions. */
    invite(url: string) {
      const asked = BigInt(new URL(url).searchParams.get("permissions"));
      const granted = Object.keys(PERMISSIONS).filter((name) => (asked >> PERMISSIONS[name]) & 1n);
      permissions.splice(0, permissions.length, ...granted);
    },

    /** As if this much time had passed: interactions grow too old to acknowledge. */
    skip(ms: number) {
      transcript.skip(ms);
      for (const interaction of interactions.values()) interaction.at -= ms;
    },

    redeliver: () => repeatLast(),
    drop: gateway.drop,
    setGatewayDown: gateway.setDown,

    async close() {
      gateway.close();
      await close();
    },
  };
}
