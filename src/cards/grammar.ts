import type { AnswerStep } from "../model/answering.js";
import { type Choice, grantDuration, isGranting } from "../model/decision.js";
import type { Decision } from "../model/request.js";
import { typedCommand } from "./typed-command.js";
import { isExactId, isId, MENTION, ownWords, skipBlank, VERB, type Word, wordsOf } from "./typed-words.js";

export type Typed =
  /** `moreIds` are the second and later requests of a line that names several. */
  | { kind: "decide"; id?: string; moreIds?: string[]; decision: Choice }
  | { kind: "answer"; id?: string; step: AnswerStep }
  | { kind: "pending"; page?: number }
  | { kind: "details"; id?: string }
  | { kind: "rules"; page: number; search?: string[] }
  | { kind: "revoke"; rule: string }
  | { kind: "unclear"; hint?: string };

/** Whether it is about one request or several, which it names or whose card it replies to. */
export function isAboutRequest(typed: Typed): typed is Extract<Typed, { kind: "decide" | "answer" | "details" }> {
  return typed.kind === "decide" || typed.kind === "answer" || typed.kind === "details";
}

/** Long forms come first. A hyphen here stands for a space too, or for nothing. */
const SPELLINGS: [Exclude<Decision["name"], "answer" | "instead">, string][] = [
  ["allow-edits", "edits-in-this-project-for-this-session allow-edits with-edits edits"],
  ["allow-exact", "only-this-exact-command allow-exact exact"],
  ["allow-project", "trust-this-project trust-project allow-project project"],
  ["allow-session", "allow-this-session allow-session this-session session"],
  ["allow-always", "allow-always always-allow always"],
  ["allow-for", "allow-for for"],
  ["allow-once", "allow-once once allow"],
  ["trust", "trust-this-session-for trust-for trust"],
  ["deny", "deny reject block"],
];

const DECISION_WORDS = SPELLINGS.flatMap(([name, all]) =>
  all.split(" ").map((spelling) => ({ name, pattern: new RegExp(`^${spelling.replaceAll("-", "[-_ ]?")}(?: |$)`) })),
);

const PAGE = /^[1-9]\d{0,4}$/;
const REVISION = /^v[1-9]\d{0,3}$/;
const MAX_IDS = 100;
const SEARCH_MAX_CHARS = 100;

/**
 * What a person meant by a message, or undefined if it was not meant for sayso. A reply to a card needs neither the
 * verb nor the id. Whatever is unclear decides nothing.
 */
export function parseTyped(text: string, replyToCard = false): Typed | undefined {
  let words = wordsOf(text);
  const addressed = MENTION.test(words[0]?.plain ?? "");
  words = skipBlank(addressed ? words.slice(1) : words);
  const [, prefix, verb] = VERB.exec(words[0]?.plain ?? "") ?? [];
  if (!verb && !replyToCard) return undefined;
  const short = verb ? undefined : parseYesOrNo(words);
  if (short) return short;
  const rest = verb ? skipBlank(words.slice(1)) : words;
  const typed =
    verb && verb !== "approve" ? parseDenial(words.slice(1)) : parseArguments(rest, replyToCard && Boolean(verb));
  if (typed.kind === "decide" && (typed.moreIds?.length ?? 0) >= MAX_IDS)
    return { kind: "unclear", hint: `One line takes at most ${MAX_IDS} ids.` };
  if (typed.kind === "unclear") return typed;
  // A list, or a revocation, needs the verb even in a reply.
  if (!isAboutRequest(typed)) return verb ? typed : { kind: "unclear" };
  if (typed.id || replyToCard) return typed;
  // "Reject that idea", with no slash, mention or id, is people talking.
  const isTalk = verb !== "approve" && !prefix && !addressed && rest.length > 0;
  return isTalk ? undefined : { kind: "unclear" };
}

/** Where any words may stand, "approve the pull request" is a sentence. A command has its slash, or names a request. */
export function isPlainlyCommand(text: string): boolean {
  const words = wordsOf(text).map((word) => word.plain);
  const [first, second] = MENTION.test(words[0] ?? "") ? words.slice(1) : words;
  const [, prefix, verb] = VERB.exec(first ?? "") ?? [];
  return verb !== undefined && (prefix !== "" || isId(second));
}

/** A reply to a question is its answer, whatever words it has, unless it is plainly a command. */
export function parseReplyToQuestion(text: string): Typed | undefined {
  const isAnswer = !isPlainlyCommand(text) && text.trim() !== "";
  return isAnswer ? { kind: "answer", step: { step: "words", text } } : parseTyped(text, true);
}

/** "Yes" counts only alone. "No" takes a reason only after a pause, since "no problem" is no denial. */
function parseYesOrNo([first, ...rest]: Word[]): Typed | undefined {
  const word = first?.plain.replace(/!+$/, "");
  const reason = skipBlank(rest);
  if (reason.length === 0 && /^(yes|ok|okay)$/.test(word ?? ""))
    return { kind: "decide", decision: { name: "allow-once" } };
  const pauses = reason.length === 0 || reason.length < rest.length || /[-.,:!]$/.test(first?.typed ?? "");
  return word === "no" && pauses ? { kind: "decide", decision: denial(rest) } : undefined;
}

/** A number at the end is the page, and the words before it are searched for. */
function parseRules(words: Word[]): Typed {
  const all = words.map((word) => word.plain && word.typed.replaceAll("`", "")).filter(Boolean);
  const last = words.at(-1)?.plain ?? "";
  const [page, search] = PAGE.test(last) ? [Number(last), all.slice(0, -1)] : [1, all];
  if (search.join(" ").length > SEARCH_MAX_CHARS)
    return { kind: "unclear", hint: `A search takes at most ${SEARCH_MAX_CHARS} characters.` };
  return { kind: "rules", page, search: search.length > 0 ? search : undefined };
}

/** The ids that the words begin with, and the words after them. */
function takeIds(words: Word[]): { ids: string[]; rest: Word[] } {
  const end = words.findIndex(({ plain }) => plain !== "" && !isExactId(plain));
  const taken = end < 0 ? words : words.slice(0, end);
  const afterIds = taken.findLastIndex(({ plain }) => plain !== "") + 1;
  return { ids: taken.map(({ plain }) => plain).filter(Boolean), rest: words.slice(afterIds) };
}

function decide(ids: string[], decision: Choice): Typed {
  const [id, ...more] = new Set(ids);
  return { kind: "decide", id, moreIds: more.length > 0 ? more : undefined, decision };
}

function parseAnswer(words: Word[], id: string | undefined): Typed | undefined {
  const plain = words.map((word) => word.plain).join(" ");
  if (/^(start[- ]?over|restart)$/.test(plain)) return { kind: "answer", id, step: { step: "restart" } };
  if (words[0]?.plain !== "answer") return undefined;
  const text = ownWords(words.slice(1));
  return text
    ? { kind: "answer", id, step: { step: "words", text, byNumber: true } }
    : { kind: "unclear", hint: "Put your words after answer." };
}

/** "Instead of that…" and "instead, do…" are sentences, and no commands. */
function parseInstead([keyword, first]: Word[], ids: string[]): Typed {
  if (ids.length > 1) return { kind: "unclear", hint: "Correct one command at a time." };
  const isSentence = keyword?.typed.endsWith(",") || first?.plain === "of";
  const typed = typedCommand(isSentence ? "" : (first?.onwards.replace(/^\s*[:-]\s/, "").trim() ?? ""));
  return "hint" in typed ? { kind: "unclear", ...typed } : decide(ids, { name: "instead", ...typed });
}

function parseArguments(words: Word[], bareMeansOnce: boolean): Typed {
  const [first, second, third] = words.map((word) => word.plain).filter(Boolean);
  if (first === undefined)
    return bareMeansOnce ? { kind: "decide", decision: { name: "allow-once" } } : { kind: "pending" };
  if ((first === "list" || first === "pending") && !third && PAGE.test(second ?? "1"))
    return { kind: "pending", page: second ? Number(second) : undefined };
  if (first === "rules") return parseRules(words.slice(1));
  if (first === "revoke" && second && !third) return { kind: "revoke", rule: second };

  const leadingId = isId(first) && !isDuration(first) ? first : undefined;
  const { ids: moreIds, rest } = leadingId ? takeIds(words.slice(1)) : { ids: [], rest: words };
  const after = skipBlank(rest);
  const leadingIds = leadingId ? [leadingId, ...moreIds] : [];
  if (leadingId && after.length === 0) return decide(leadingIds, { name: "allow-once" });
  if (after.length === 1 && after[0]?.plain === "details" && moreIds.length === 0)
    return { kind: "details", id: leadingId };
  if (after[0]?.plain === "instead") return parseInstead(after, leadingIds);
  const answer = parseAnswer(after, leadingId);
  if (answer) return moreIds.length > 0 ? { kind: "unclear", hint: "Answer one question at a time." } : answer;
  return parseDecision(after, leadingIds);
}

/** A decision's words, and the ids, duration or version that may follow them. */
function parseDecision(words: Word[], leadingIds: string[]): Typed {
  const plain = words.map((word) => word.plain).filter(Boolean);
  const phrase = plain.slice(0, 12).join(" ");
  const spelled = DECISION_WORDS.find(({ pattern }) => pattern.test(phrase));
  if (spelled?.name === "deny") return parseDenial(words.slice(1), leadingIds);

  const extra = plain.slice(spelled ? (spelled.pattern.exec(phrase)?.[0].trim().split(" ").length ?? 0) : 0);
  // After an id, a bare duration is how the "1 hour" button reads. Alone it could mean "wait".
  if (!spelled && leadingIds.length === 0) return { kind: "unclear" };
  const name = spelled?.name ?? "allow-for";
  const trailingIds = leadingIds.length > 0 ? [] : extra.filter((word) => isId(word) && !isDuration(word));
  const ids = [...leadingIds, ...trailingIds];
  const version = isGranting(name) ? extra.find((word) => REVISION.test(word)) : undefined;
  const revision = version === undefined ? undefined : Number(version.slice(1));
  const isTaken = new Set([...trailingIds, version]);
  const duration = extra.filter((word) => !isTaken.has(word)).join(" ");
  if (name !== "allow-for" && name !== "trust") return duration ? { kind: "unclear" } : decide(ids, { name, revision });
  if (isDuration(duration)) return decide(ids, { name, durationMs: grantDuration(duration), revision });
  return {
    kind: "unclear",
    hint: spelled && "The duration must be from 1s to 365d, with its unit, such as 30m or 2h.",
  };
}

function parseDenial(words: Word[], knownIds: string[] = []): Typed {
  if (knownIds.length > 0) return decide(knownIds, denial(words));
  const { ids, rest } = takeIds(words);
  return decide(ids, denial(rest));
}

function denial(reason: Word[]): Decision {
  return { name: "deny", reason: ownWords(reason) || undefined };
}

function isDuration(text: string | undefined): boolean {
  try {
    return grantDuration(text) > 0;
  } catch {
    return false;
  }
}
