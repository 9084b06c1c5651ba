import { chars, NEWLINE, type Part, splitCode, urlsIn, view } from "../reader-view.js";
import { Refusal } from "../server.js";

export const FLAGS = { suppressEmbeds: 4, ephemeral: 64, loading: 128, componentsV2: 1 << 15 };

/** An escape, a block whose first word may name a language, or inline code. The first closing fence wins. */
const CODE = /\\[^\w\s]|```(?:[\w+#.-]+\n)?\n?(.+?)\n?```|``(.+?)``|`([^`]+)`/gs;

export const refuse = (status: number, code: number, message: string) =>
  new Refusal(status, { code, message }, `${code} ${message}`);

export function need(condition, field: string, why: string) {
  if (condition) return;
  const errors = { [field]: { _errors: [{ code: "INVALID", message: why }] } };
  throw new Refusal(400, { code: 50035, message: "Invalid Form Body", errors }, `50035 ${field}: ${why}`);
}

export function needLength(text, min: number, max: number, field: string) {
  const length = chars(text ?? "");
  need(length >= min && length <= max, field, `Must be between ${min} and ${max} in length.`);
}

function readMarkdown(source?: string): Part[] {
  if (!source) return [];
  const shown = (part: Part) =>
    part.code ? part : { text: part.text.replace(/\\([^\w\s]|_)|\*\*|(?<!\\)<(https?:[^\s>]+)>/g, "$1$2") };
  return [...splitCode(source, CODE).map(shown), NEWLINE];
}

function readEmbeds(embeds): Part[] {
  need(embeds.length <= 10, "embeds", "Must be 10 or fewer in length.");
  for (const { description, ...rest } of embeds) {
    need(Object.keys(rest).length === 0, "embeds", "RIG LIMIT: only an embed's description is modelled here");
    needLength(description, 1, 4096, "description");
  }
  needLength(embeds.map(({ description }) => description).join(""), 0, 6000, "embeds");
  return embeds.flatMap(({ description }) => readMarkdown(description));
}

function readButtons(rows) {
  need(rows.length <= 5, "components", "Must be 5 or fewer in length.");
  for (const { type, components } of rows) {
    need(type === 1, "components", 'Value of field "type" must be one of (1,).');
    need(components?.length > 0 && components.length <= 5, "components", "Must be between 1 and 5 in length.");
  }
  const buttons = rows.flatMap((row) => row.components);
  const ids = new Set(buttons.map((button) => button.custom_id));
  need(ids.size === buttons.length, "custom_id", "Component custom id cannot be duplicated");
  return buttons.map(({ type, style, label, custom_id: data, disabled }) => {
    need(type === 2 && style >= 1 && style <= 4, "style", "RIG LIMIT: only buttons with an id are modelled here");
    needLength(label, 1, 80, "label");
    needLength(data, 1, 100, "custom_id");
    return { label, data, ...(disabled && { disabled }) };
  });
}

/** Pessimistic on purpose: a mention counts even inside code, unless `allowed_mentions` rules it out. */
function liveMentions(content: string, allowed) {
  need((allowed.users ?? []).length <= 100, "allowed_mentions", "Must be 100 or fewer in length.");
  need(
    (allowed.users ?? []).every((id) => /^\d+$/.test(id)),
    "allowed_mentions",
    "Value is not snowflake.",
  );
  need(
    !(allowed.users && allowed.parse?.includes("users")),
    "allowed_mentions",
    "parse and users are mutually exclusive.",
  );
  const isLive = ([, mark, id]) => {
    let kind = "everyone";
    if (id) kind = mark === "&" ? "roles" : "users";
    return allowed.parse?.includes(kind) || allowed[kind]?.includes(id);
  };
  return [...content.matchAll(/@everyone|@here|<@(&|!?)(\d+)>/g)].filter(isLive).map(([mention]) => mention);
}

/** Checks a message, and says what a reader would get. */
export function readMessage(params, files) {
  const { content = "", embeds = [], components = [], flags = 0 } = params;
  need(!(flags & FLAGS.componentsV2), "flags", "RIG LIMIT: V2 components are not modelled here");
  needLength(content, 0, 2000, "content");
  if (files.some((file) => Buffer.byteLength(file.content) > 10 * 2 ** 20)) {
    throw refuse(413, 40005, "Request entity too large");
  }
  if (!(flags & FLAGS.loading) && !content.trim() && embeds.length + components.length + files.length === 0) {
    throw refuse(400, 50006, "Cannot send an empty message");
  }
  const embedded = readEmbeds(embeds);
  const suppressed = flags & FLAGS.suppressEmbeds;
  return {
    // Suppressing previews hides the bot's own embeds too.
    ...view([...readMarkdown(content), ...(suppressed ? [] : embedded)]),
    buttons: readButtons(components),
    mentions: liveMentions(content, params.allowed_mentions ?? { parse: ["users", "roles", "everyone"] }),
    unfurls: suppressed ? [] : urlsIn(view(splitCode(content, CODE)).prose.replace(/<https?:[^\s>]+>/g, "")),
  };
}
