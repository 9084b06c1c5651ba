// An agent's last words. Their end matters most, since that is where a question or a pull request is.
import { visible } from "../base/visible.js";
import { type Block, line } from "../model/message.js";

const MAX_LINKS = 3;
const LINK_MAX_CHARS = 250;
const LINK = /https?:\/\/[^\s<>"`]+/g;
/** Only ASCII, so that no host can pose as another, and no user name, which could. `*` is what masking leaves. */
const PLAIN_LINK = /^https?:\/\/[a-z\d.-]+(:\d+)?([/?#][\w\-.~:/?#@!$&'()+,;=%]*)?$/i;
const FOR_REVIEW = /\/(pulls?|pull-requests|merge_requests)\//;
const LIST_ITEM_OR_LINK = /^\s*([-*•]\s|\w{1,2}[.)]\s|\S*https?:\/\/\S+\s*$)/;

/** At most `max` characters, with a mark where the start was. */
export function endOf(text: string, max: number): string {
  if (text.length <= max) return text;
  // Part of a word or of a link would be misread, so a cut goes on to a space that is near.
  return `…${text.slice(text.length - max + 1).replace(/^\S{0,40}\s+(?=\S)|^[\udc00-\udfff]/, "")}`;
}

/** Whether its last paragraph asks something. A list of choices or a link may follow that paragraph. */
export function endsWithQuestion(text: string): boolean {
  const paragraphs = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, "").split(/\n[ \t\r]*\n/);
  const isProse = (each: string): boolean => each.trim() !== "" && !LIST_ITEM_OR_LINK.test(each);
  const last = paragraphs.findLastIndex((paragraph) => paragraph.split("\n").some(isProse));
  return /\?[*_")\]]{0,4}(\s|$)|[？؟]/.test(paragraphs.slice(Math.max(last, 0)).join("\n"));
}

/** Without the punctuation or the Markdown that follows it. */
function trimmed(found: string): string {
  let link = found.split("](", 1)[0] ?? "";
  const isUnopened = (): boolean => link.endsWith(")") && link.split(")").length > link.split("(").length;
  while (/[.,;:!?'\]]$/.test(link) || isUnopened()) link = link.slice(0, -1);
  return link;
}

/** The last few, but a pull request before any other. */
function linksIn(text: string): string[] {
  const found = (text.replace(/\*\*(https?:[^\s*]+)\*\*(?!\*)/g, "$1").match(LINK) ?? []).reverse();
  const links = found.filter(({ length }) => length <= LINK_MAX_CHARS).map(trimmed);
  const plain = [...new Set(links.filter((link) => PLAIN_LINK.test(link)))];
  return plain.sort((a, b) => Number(FOR_REVIEW.test(b)) - Number(FOR_REVIEW.test(a))).slice(0, MAX_LINKS);
}

/** The words stay inert. Each link follows on a line of its own, which shows all of where it leads. */
export function lastWordsBlocks(text: string, maxChars: number): Block[] {
  if (text === "" || maxChars === 0) return [];
  const links = linksIn(text).map((link) => line({ text: link, link: true }));
  return [{ kind: "code", text: endOf(visible(text), maxChars), form: "text" }, ...links];
}
