import { json, truthy } from "../http-body.js";
import { chars } from "../reader-view.js";
import { badRequest, readKeyboard, readText, refuse } from "./content.js";

export const now = () => Math.floor(Date.now() / 1000);

export function wireChat(id: number) {
  if (id > 0) return { id, type: "private" };
  return { id, type: id < -1e12 ? "supergroup" : "group", title: "Ops" };
}

export function wireMessage(message, bot) {
  const [file] = message.files;
  return {
    message_id: message.id,
    from: bot,
    chat: wireChat(message.chatId),
    date: message.date,
    ...(file
      ? { caption: message.text, document: { file_id: `f${message.id}`, file_name: file.name } }
      : { text: message.text }),
    ...(message.threadId && { message_thread_id: message.threadId, is_topic_message: true }),
    ...(message.edits && { edit_date: now() }),
    ...(message.buttons.length && { reply_markup: json(message.raw.reply_markup) }),
  };
}

/** The Bot API's methods, by lower-case name, over the rig's `world`. */
export function createMethods(world) {
  const { bot, transcript, updates } = world;
  const hasSeen = (user: number) => world.started.has(user);
  let commands = [];

  function reachable(chatId) {
    const id = Number(chatId);
    if (world.moved.has(id)) {
      throw badRequest("group chat was upgraded to a supergroup chat", { migrate_to_chat_id: world.moved.get(id) });
    }
    if (!id || (id < 0 && world.groups && !world.groups.includes(id))) throw badRequest("chat not found");
    if (world.blocked.has(id)) throw refuse(403, "Forbidden: bot was blocked by the user");
    if (id > 0 && !world.started.has(id)) throw refuse(403, "Forbidden: bot can't initiate conversation with a user");
    return id;
  }

  function find(chatId, messageId, verb: string) {
    const id = reachable(chatId);
    const found = transcript.messages.find((m) => m.chatId === id && m.id === Number(messageId) && !m.deleted);
    if (!found) throw badRequest(`message to ${verb} not found`);
    return found;
  }

  function post(params, files = []) {
    const chatId = reachable(params.chat_id);
    const reply = json(params.reply_parameters);
    const isParent = ({ id, chatId: chat, deleted }) => id === reply.message_id && chat === chatId && !deleted;
    const isReply = reply && (world.heard.get(reply.message_id) === chatId || transcript.messages.some(isParent));
    if (reply && !isReply && !truthy(reply.allow_sending_without_reply))
      throw badRequest("message to be replied not found");
    const content = { ...readText(params, files.length > 0, hasSeen), buttons: readKeyboard(params.reply_markup) };
    world.otherBotSpokeLast.delete(chatId);
    const threadId = Number(params.message_thread_id) || undefined;
    const message = transcript.add({
      id: world.nextId++,
      chatId,
      threadId,
      under: isReply ? reply.message_id : undefined,
      date: now(),
      ...content,
      files,
      raw: params,
    });
    // In a topic, a message that replies to nothing replies to the one that opened the topic.
    const parent = message.under ?? threadId;
    const reply_to_message = parent && { message_id: parent, chat: wireChat(chatId), date: message.date };
    return { ...wireMessage(message, bot), reply_to_message };
  }

  return {
    getme: () => bot,
    getchat: (params) => wireChat(reachable(params.chat_id)),
    getwebhookinfo: () => ({ url: world.webhook, pending_update_count: updates.unconfirmed() }),
    getmycommands: () => commands,
    sendmessage: (params) => post(params),

    deletewebhook() {
      world.webhook = "";
      return true;
    },

    getupdates(params, request) {
      if (world.webhook) throw refuse(409, "Conflict: can't use getUpdates method while webhook is active");
      return updates.get(params, request.response);
    },

    senddocument(params, request) {
      const file = request.files.find(({ field }) => field === "document" || `attach://${field}` === params.document);
      if (!file?.content) throw badRequest(file ? "file must be non-empty" : "there is no document in the request");
      return post(params, [{ name: file.name, content: file.content }]);
    },

    editmessagetext(params) {
      const message = find(params.chat_id, params.message_id, "edit");
      if (message.files.length > 0) throw badRequest("there is no text in the message to edit");
      const next = { ...readText(params, false, hasSeen), buttons: readKeyboard(params.reply_markup) };
      if (Object.keys(next).every((key) => JSON.stringify(next[key]) === JSON.stringify(message[key]))) {
        throw badRequest(
          "message is not modified: specified new message content and reply markup are exactly the same",
        );
      }
      return wireMessage(transcript.edit(message, { ...next, raw: params }), bot);
    },

    answercallbackquery(params) {
      if (chars(params.text ?? "") > 200) throw badRequest("MESSAGE_TOO_LONG");
      if (transcript.ack(params.callback_query_id, { toast: params.text, alert: truthy(params.show_alert) }))
        return true;
      throw badRequest("query is too old and response timeout expired or query ID is invalid");
    },

    setmycommands(params) {
      const list = json(params.commands);
      for (const { command, description } of list) {
        if (!/^[a-z0-9_]{1,32}$/.test(command)) throw badRequest("BOT_COMMAND_INVALID");
        if (!description || chars(description) > 256) throw badRequest("BOT_COMMAND_DESCRIPTION_INVALID");
      }
      commands = list;
      return true;
    },
  };
}
