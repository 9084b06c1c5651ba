import { json, truthy } from "../http-body.js";
import { Refusal } from "../server.js";
import type { Transcript } from "../transcript.js";
import { readMessage, refuse } from "./content.js";

export const BOT = "U000000BOT";
export const TEAM = "T00000RIG1";
export const APP = "A00000RIG1";

export const dmOf = (user: string) => `D${user.slice(1)}`;

export function wireMessage({ id, raw, threadId }) {
  return { type: "message", user: BOT, ts: id, text: raw.text ?? "", blocks: json(raw.blocks), thread_ts: threadId };
}

/** The messages of a workspace, and the response URLs that can add to or change them. */
export function createWorkspace(transcript: Transcript, channels: string[], users: Record<string, string>) {
  const responseUrls = new Map();
  let counter = 0;
  const nextId = () => String(++counter);
  const nextTs = () => `${Math.floor(Date.now() / 1000)}.${nextId().padStart(6, "0")}`;

  /** A deleted message keeps its thread if it had replies. If it had none, a reply to it lands in the channel. */
  function threadOf(chatId: string, ts?: string) {
    const here = transcript.messages.filter((message) => message.chatId === chatId);
    const parent = here.find(({ id }) => id === ts);
    if (parent?.threadId) throw refuse("invalid_thread_ts", "a reply's ts names no thread");
    const isGone = parent?.deleted && !here.some(({ threadId, deleted }) => threadId === ts && !deleted);
    return isGone ? undefined : ts;
  }

  function post(chatId: string, params, ephemeralTo: string | null = null) {
    const { links, ...content } = readMessage(params);
    const quiet = Boolean(ephemeralTo) || [params.unfurl_links, params.unfurl_media].every((on) => `${on}` === "false");
    const threadId = threadOf(chatId, params.thread_ts);
    const hidden = threadId !== undefined && !truthy(params.reply_broadcast);
    const place = { id: nextTs(), chatId, threadId, under: threadId, hidden, ephemeralTo };
    return transcript.add({ ...place, ...content, quiet, unfurls: quiet ? [] : links, raw: params });
  }

  function edit(message, params) {
    const { links, ...content } = readMessage(params, true);
    return transcript.edit(message, { ...content, unfurls: message.quiet ? [] : links, raw: params });
  }

  /** For a button's response URL, leaving out `replace_original` replaces the card. */
  const replaces = (id: string, params) => responseUrls.get(id)?.source && `${params.replace_original}` !== "false";

  return {
    nextId,
    nextTs,
    post,
    edit,
    replaces,
    nameOf: (user: string) => Object.keys(users).find((name) => users[name] === user) ?? user,

    channel(id = "") {
      if (/^[UW]/.test(id)) return dmOf(id);
      if (id.startsWith("D") || channels.includes(id)) return id;
      throw refuse(/^[CG][A-Z0-9]+$/.test(id) ? "not_in_channel" : "channel_not_found");
    },

    find({ channel = "", ts }) {
      if (!/^[CDG]/.test(channel)) throw refuse("channel_not_found"); // A member's id is good for posting only.
      const found = transcript.messages.find(
        (m) => m.chatId === channel && m.id === ts && !m.deleted && !m.ephemeralTo,
      );
      if (!found) throw refuse("message_not_found");
      return found;
    },

    openResponseUrl(about: { chatId: string; userId: string; source?: object }) {
      const id = nextId();
      responseUrls.set(id, { ...about, uses: 0, until: Date.now() + 30 * 60_000 });
      return id;
    },

    respond(id: string, params) {
      const url = responseUrls.get(id);
      if (!url || Date.now() > url.until) throw new Refusal(404, "expired_url", "expired_url");
      if (++url.uses > 5) throw new Refusal(404, "used_url", "used_url");
      if (truthy(params.delete_original)) url.source.deleted = true;
      else if (replaces(id, params)) edit(url.source, params);
      else post(url.chatId, params, params.response_type === "in_channel" ? null : url.userId);
    },
  };
}

export type Workspace = ReturnType<typeof createWorkspace>;
