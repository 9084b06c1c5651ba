import { json } from "../http-body.js";
import { Refusal } from "../server.js";
import { refuse } from "./content.js";
import { BOT, dmOf, TEAM, type Workspace, wireMessage } from "./workspace.js";

const SCOPE_OF = {
  chat: "chat:write",
  files: "files:write",
  "files.info": "files:read",
  users: "users:read",
  "conversations.open": "im:write",
  "conversations.info": "channels:read",
};

/** Answers the Web API, uploads and response URLs. `rig` is read at each call, since it is made after the server. */
export function createWebApi(workspace: Workspace, rig) {
  const uploads = new Map();
  const { post, channel, nameOf } = workspace;

  const methods = {
    "auth.test": () => ({ team_id: TEAM, user: "sayso", user_id: BOT, bot_id: "B000000BOT" }),
    "apps.connections.open": () => ({ url: rig.socketUrl() }),
    "conversations.info": (params) => ({ channel: { id: channel(params.channel), is_member: true } }),
    "users.info": ({ user }) => ({ user: { id: user, team_id: TEAM, name: nameOf(user) } }),

    "conversations.open"({ users = "" }) {
      if (!/^[UW]/.test(users)) throw refuse("user_not_found");
      return { channel: { id: dmOf(users) } };
    },

    "chat.postMessage"(params) {
      const message = post(channel(params.channel), params);
      return { channel: message.chatId, ts: message.id, message: wireMessage(message) };
    },

    "chat.postEphemeral"(params) {
      if (!params.user) throw refuse("user_not_in_channel");
      return { message_ts: post(channel(params.channel), params, params.user).id };
    },

    "chat.update"(params) {
      const message = workspace.edit(workspace.find(params), params);
      return { channel: message.chatId, ts: message.id, message: wireMessage(message) };
    },

    "files.getUploadURLExternal"({ filename, length }) {
      if (!filename || !(length > 0)) throw refuse("invalid_arguments");
      const id = `F${workspace.nextId()}`;
      uploads.set(id, { name: filename });
      return { file_id: id, upload_url: `${rig.origin}/upload/${id}` };
    },

    "files.completeUploadExternal"({ files: listed, channel_id: to, initial_comment: text, thread_ts }) {
      const files = json(listed).map(({ id }) => uploads.get(id));
      if (files.some((file) => file?.content === undefined)) throw refuse("file_not_found");
      if (!/^[CGDZ][A-Z0-9]{8,}$/.test(to)) throw refuse("invalid_arguments", "channel_id must be a conversation id");
      const chat = channel(to);
      // Slack answers at once, and shares the files when it has scanned them.
      const share = () => {
        const message = post(chat, { text: text || " ", thread_ts });
        message.files = files.map(({ name, content }) => ({ name, content }));
        const kind = chat.startsWith("C") ? "public" : "private";
        for (const file of files) file.shares = { [kind]: { [chat]: [{ ts: message.id }] } };
      };
      if (rig.shareMs !== "never") setTimeout(share, rig.shareMs).unref();
      return { files: json(listed) };
    },

    "files.info"({ file: id }) {
      if (!uploads.has(id)) throw refuse("file_not_found");
      return { file: { id, shares: uploads.get(id).shares ?? {} } };
    },
  };

  function authorize({ name, headers }) {
    const given = /^Bearer (.+)/.exec(headers.authorization ?? "")?.[1];
    if (!given) throw refuse("not_authed");
    if (given !== rig.token && given !== rig.appToken) throw refuse("invalid_auth");
    if (name !== "auth.test" && (given === rig.appToken) !== (name === "apps.connections.open")) {
      throw refuse("not_allowed_token_type");
    }
    const needed = SCOPE_OF[name] ?? SCOPE_OF[name.split(".")[0]];
    if (needed && !rig.scopes.includes(needed)) throw refuse("missing_scope", "", { needed });
  }

  return (request) => {
    const params = { ...request.query, ...request.body };
    const id = request.path.split("/").pop();
    if (request.name === "upload") {
      uploads.get(id).content = request.files[0].content;
      return [200, "OK"];
    }
    if (request.name === "response_url") {
      try {
        workspace.respond(id, params);
      } catch (error) {
        if (error instanceof Refusal && error.status === 200) error.status = 400;
        throw error;
      }
      return [200, { ok: true }];
    }
    authorize(request);
    if (!methods[request.name]) {
      rig.unhandled.push(request.name);
      throw refuse("unknown_method");
    }
    return [200, { ok: true, ...methods[request.name](params) }, { "x-oauth-scopes": rig.scopes.join() }];
  };
}
