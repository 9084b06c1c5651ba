import { json, truthy } from "../http-body.js";
import { chars, type Part, urlsIn, view } from "../reader-view.js";
import { Refusal } from "../server.js";

export const refuse = (code: number, description: string, parameters?: object) =>
  new Refusal(code, { ok: false, error_code: code, description, parameters }, description);

export const badRequest = (why: string, parameters?: object) => refuse(400, `Bad Request: ${why}`, parameters);

/** Telegram silently alters these, so that the reader sees something other than what was sent. */
const clean = (text: string) =>
  text.replace(/[\r\u2028-\u202e]|\u0333|\u033f|\u030a/g, "").replace(/(?![\n\x7f-\x9f])\p{Cc}/gu, " ");

function applyEntities(source: string, given = []) {
  for (const { offset, length } of given) {
    if (offset < 0 || offset + length > source.length) {
      throw badRequest(`entity beginning at UTF-16 offset ${offset} ends after the end of the text`);
    }
    if (!source.slice(offset, offset + length).isWellFormed()) {
      throw badRequest(`entity beginning at UTF-16 offset ${offset} splits a UTF-16 symbol`);
    }
  }
  const entities = given.toSorted((a, b) => a.offset - b.offset).slice(0, 100); // The rest are ignored.
  const parts: Part[] = [];
  let at = 0;
  for (const { type, offset, length } of entities) {
    if ((type !== "pre" && type !== "code") || offset < at) continue;
    parts.push({ text: source.slice(at, offset) }, { text: source.slice(offset, offset + length), code: true });
    at = offset + length;
  }
  const hrefs = entities.flatMap(({ url, user }) => url ?? (user ? `tg://user?id=${user.id}` : []));
  return { parts: [...parts, { text: source.slice(at) }], hrefs };
}

/** Checks a message's text, or a document's caption, and says what a reader would get. */
export function readText(params, isCaption: boolean, hasSeen = (_user: number) => true) {
  const source = String((isCaption ? params.caption : params.text) ?? "");
  if (params.parse_mode) throw badRequest("RIG LIMIT: parse modes are real but not modelled here");
  if (Buffer.byteLength(source) > 32_768) throw badRequest("text is too long");
  if (!source.isWellFormed()) throw badRequest("text must be encoded in UTF-8");
  const entities = json(isCaption ? params.caption_entities : params.entities) ?? [];
  for (const { user } of entities.filter(({ type }) => type === "text_mention")) {
    if (!Number.isSafeInteger(user?.id) || !hasSeen(user.id)) throw badRequest("ENTITY_MENTION_USER_INVALID");
  }
  const { parts, hrefs } = applyEntities(source, entities);
  const seen = view(parts.map((part) => ({ ...part, text: clean(part.text) })));
  if (!isCaption && !seen.text) throw badRequest("message text is empty");
  if (isCaption && chars(seen.text) > 1024) throw badRequest("message caption is too long");
  if (chars(seen.text) > 4096) throw badRequest("message is too long");

  const names = seen.prose.match(/(?<![\w@/])@[a-z]\w{3,31}/gi) ?? [];
  const quiet = isCaption || truthy(json(params.link_preview_options)?.is_disabled);
  return {
    ...seen,
    mentions: [...names, ...hrefs.filter((href) => href.startsWith("tg://user"))],
    unfurls: quiet ? [] : [...urlsIn(seen.prose), ...hrefs.filter((href) => /^https?:/.test(href))],
  };
}

export function readKeyboard(markup) {
  const rows = json(markup)?.inline_keyboard ?? [];
  if (!rows.every(Array.isArray)) throw badRequest("expected an Array of InlineKeyboardButton");
  if (rows.flat().length > 100) throw badRequest("reply markup is too long");
  return rows.flat().map(({ text, callback_data: data, style }) => {
    if (!text) throw badRequest(`can't parse inline keyboard button: Can't find field "text"`);
    if (!data) throw badRequest("can't parse inline keyboard button: Text buttons are unallowed");
    if (Buffer.byteLength(data) > 64) throw badRequest("BUTTON_DATA_INVALID");
    if (style && !["danger", "success", "primary"].includes(style)) throw badRequest("invalid button style specified");
    return { label: text, data };
  });
}
