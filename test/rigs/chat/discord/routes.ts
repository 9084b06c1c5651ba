import { json } from "../http-body.js";
import { checkCommand } from "./commands.js";
import { FLAGS, need, needLength, refuse } from "./content.js";
import { dmOf, isDirect } from "./guild.js";

const NONCE_MS = 120_000;
const INTERACTION_TOKEN_MS = 15 * 60_000;
const CALLBACK = { message: 4, deferredMessage: 5, deferredUpdate: 6, update: 7 };

export const payloadOf = (request) => json(request.body.payload_json) ?? request.body;

function messageRoutes(world) {
  const { guild } = world;
  const nonces = new Map();
  return {
    "GET /channels/(\\d+)": (_, chat) => guild.channel(chat),

    "POST /users/@me/channels"({ params }) {
      need(/^\d{17,20}$/.test(params.recipient_id), "recipient_id", "Not a snowflake");
      return guild.channel(dmOf(params.recipient_id));
    },

    "POST /channels/(\\d+)/messages"({ params, files }, chat) {
      guild.channel(chat);
      needLength(params.nonce, 0, 25, "nonce");
      if (isDirect(chat) && world.closedDms.includes(chat.slice(1))) {
        throw refuse(403, 50007, "Cannot send messages to this user");
      }
      const earlier = params.enforce_nonce && nonces.get(params.nonce);
      if (earlier && Date.now() - earlier.at < NONCE_MS) return guild.wire(earlier.message);
      const message = guild.post(chat, guild.permitted(chat, params, files), files);
      if (params.nonce) nonces.set(params.nonce, { message, at: Date.now() });
      world.announce("MESSAGE_CREATE", guild.wire(message)); // A bot hears its own messages.
      return guild.wire(message);
    },

    "PATCH /channels/(\\d+)/messages/(\\d+)": ({ params, files }, chat, id) =>
      guild.wire(guild.edit(guild.find(chat, id), guild.permitted(chat, params, files), files)),
  };
}

function interactionRoutes({ guild, interactions, transcript, ackMs }) {
  function acknowledged(token: string) {
    const interaction = interactions.get(token);
    if (!interaction?.original) throw refuse(404, 10015, "Unknown Webhook");
    if (Date.now() - interaction.at > INTERACTION_TOKEN_MS) throw refuse(401, 50027, "Invalid Webhook Token");
    return interaction;
  }

  function firstResponse({ chatId, userId, source }, { type, data = {} }, files) {
    if (type === CALLBACK.message) return guild.post(chatId, data, files, userId);
    if (type === CALLBACK.deferredMessage) return guild.post(chatId, { flags: data.flags | FLAGS.loading }, [], userId);
    need(source && [CALLBACK.deferredUpdate, CALLBACK.update].includes(type), "type", "Not a valid response type");
    return type === CALLBACK.update ? guild.edit(source, data, files) : source;
  }

  return {
    "POST /interactions/(\\d+)/([^/]+)/callback"({ params, files }, id, token) {
      const interaction = interactions.get(token);
      if (interaction?.original) throw refuse(400, 40060, "Interaction has already been acknowledged.");
      if (interaction?.id !== id || Date.now() - interaction.at >= ackMs)
        throw refuse(404, 10062, "Unknown interaction");
      interaction.original = firstResponse(interaction, params, files);
      transcript.ack(id, { type: params.type });
    },

    "POST /webhooks/\\d+/([^/]+)"({ params, files }, token) {
      const { original, chatId, userId } = acknowledged(token);
      // The first follow-up after a deferred reply fills in that reply.
      const waiting = original.raw.flags & FLAGS.loading;
      return guild.wire(waiting ? guild.edit(original, params, files) : guild.post(chatId, params, files, userId));
    },

    "PATCH /webhooks/\\d+/([^/]+)/messages/@original": ({ params, files }, token) =>
      guild.wire(guild.edit(acknowledged(token).original, params, files)),

    "DELETE /webhooks/\\d+/([^/]+)/messages/@original"(_, token) {
      acknowledged(token).original.deleted = true;
    },
  };
}

function applicationRoutes(world) {
  const { guild, appId, commands } = world;
  return {
    "GET /applications/@me": () => ({
      id: appId,
      bot: guild.user(appId),
      interactions_endpoint_url: world.endpointUrl,
    }),
    [`GET /applications/${appId}/commands`]: () => commands,

    [`POST /applications/${appId}/commands`]({ params }) {
      checkCommand(params);
      const command = commands.find(({ name }) => name === params.name) ?? { id: guild.snowflake() };
      if (!commands.includes(command)) commands.push(command);
      return Object.assign(command, params);
    },

    "GET /gateway/bot"() {
      const remaining = world.sessionsLeft - world.gateway.stats.identifies;
      const session_start_limit = { total: 1000, remaining, reset_after: 86_400_000, max_concurrency: 1 };
      return { url: world.gatewayUrl, shards: 1, session_start_limit };
    },
  };
}

/** Answers REST v10 over the rig's `world`. */
export function createRest(world) {
  const routes = Object.entries({ ...messageRoutes(world), ...interactionRoutes(world), ...applicationRoutes(world) });
  return (request) => {
    const needsToken = !/ \/(interactions|webhooks)\//.test(request.name);
    if (needsToken && request.headers.authorization !== `Bot ${world.token}`) throw refuse(401, 0, "401: Unauthorized");
    for (const [pattern, handle] of routes) {
      const match = new RegExp(`^${pattern}$`).exec(request.name);
      if (!match) continue;
      const body = handle({ params: payloadOf(request), files: request.files }, ...match.slice(1));
      return [body === undefined ? 204 : 200, body];
    }
    world.unhandled.push(request.name);
    throw refuse(404, 0, "404: Not Found");
  };
}
