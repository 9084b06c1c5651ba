import { json } from "../http-body.js";
import { chars, NEWLINE, type Part, splitCode, urlsIn, view } from "../reader-view.js";
import { Refusal } from "../server.js";

const CODE = /```\n?(.+?)\n?```|`([^`\n]+)`/gs;
const REFERENCE = /<([@#!][^<>|\s]+|[a-z]+:[^<>|\s]+)(?:\|([^<>]*))?>/g;
/** Undocumented; people report about 13,200. */
const BLOCKS_MAX_CHARS = 13_000;

export const refuse = (error: string, detail?: string, more?: object) =>
  new Refusal(200, { ok: false, error, ...more }, detail ? `${error}: ${detail}` : error);

export const escapeText = (text: string) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const unescapeText = (text: string) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

function need(condition, why: string) {
  if (!condition) throw refuse("invalid_blocks", why);
}

function needLength(text, max: number, what: string) {
  need(typeof text === "string" && text !== "" && chars(text) <= max, `${what} must be 1 to ${max} characters`);
}

/** Pessimistic on purpose: a reference in angle brackets counts as live even inside code. */
function readMarkup(source: string, found): Part[] {
  return splitCode(source, CODE).map(({ text, code }) => {
    if (!code) {
      found.mentions.push(...(text.match(/(?<![\w<])@(here|channel|everyone)\b/g) ?? []));
      found.links.push(...urlsIn(text.replace(/<[^<>]*>/g, "")));
    }
    const shown = text.replace(REFERENCE, (_, target, label) => {
      if (/^(@|!(here|channel|everyone|subteam))/.test(target)) found.mentions.push(target.replace("!", "@"));
      else if (/^https?:/.test(target)) found.links.push(target);
      return label ?? target.replace(/^!/, "@");
    });
    return { code, text: unescapeText(shown) };
  });
}

function readRichText(element, found, inCode = false): Part[] {
  if (element.elements) {
    need(element.elements.length > 0, `${element.type} must not be empty`);
    const code = inCode || element.type === "rich_text_preformatted";
    return [...element.elements.flatMap((child) => readRichText(child, found, code)), NEWLINE];
  }
  if (element.type === "text") need(element.text, "rich text must not be empty");
  if (element.type === "user")
    need(/^[UW][A-Z0-9]+$/.test(element.user_id) && !element.text, "a user takes only a user_id");
  const who = element.user_id ?? element.usergroup_id ?? element.range;
  if (who) found.mentions.push(`@${who}`);
  if (element.type === "link") found.links.push(element.url);
  return [{ text: who ? `@${who}` : (element.text ?? element.url ?? ""), code: inCode || element.style?.code }];
}

function readButtons({ elements }) {
  need(elements?.length > 0 && elements.length <= 25, "actions takes 1 to 25 items");
  need(new Set(elements.map((button) => button.action_id)).size === elements.length, "action_id already exists");
  return elements.map((button) => {
    need(button.type === "button", `RIG LIMIT: ${button.type} elements are not modelled here`);
    need(button.text?.type === "plain_text", "button text must be plain_text");
    needLength(button.text.text, 75, "button text");
    needLength(button.action_id, 255, "action_id");
    needLength(button.value, 2000, "button value");
    need([undefined, "primary", "danger"].includes(button.style), "button style must be primary or danger");
    need(!("disabled" in button), "invalid additional property: disabled");
    return { label: button.text.text, data: button.value, actionId: button.action_id };
  });
}

/** Checks a message, and says what a reader would get. */
export function readMessage(params, isEdit = false) {
  const blocks = json(params.blocks) ?? [];
  const text = String(params.text ?? "");
  if (!Array.isArray(blocks)) throw refuse("invalid_blocks_format");
  need(blocks.length <= 50, "no more than 50 items allowed");
  need(!params.attachments && !params.markdown_text, "RIG LIMIT: only text and blocks are modelled here");
  if (!text && blocks.length === 0) throw refuse("no_text");
  if (isEdit && Buffer.byteLength(escapeText(unescapeText(text))) > 4000) throw refuse("msg_too_long");

  const found = { mentions: [], links: [] };
  const isPlain = String(params.mrkdwn) === "false";
  const fallback = isPlain ? [{ text: unescapeText(text) }] : readMarkup(text.slice(0, 40_000), found);
  const parts = blocks.length === 0 ? fallback : [];
  const buttons = [];
  for (const block of blocks) {
    if (block.type === "actions") buttons.push(...readButtons(block));
    else if (block.type === "rich_text") parts.push(...block.elements.flatMap((part) => readRichText(part, found)));
    else need(false, `RIG LIMIT: ${block.type} blocks are not modelled here`);
  }
  const seen = view(parts);
  if (blocks.length > 0 && chars(seen.text) > BLOCKS_MAX_CHARS) throw refuse("msg_blocks_too_long");
  return { ...seen, ...found, buttons, fallback: view(fallback).text };
}
