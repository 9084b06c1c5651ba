import type { AnswerStep } from "../model/answering.js";
import { grantDuration } from "../model/decision.js";
import type { Decision } from "../model/request.js";

export type Typed =
  | { kind: "decide"; id?: string; decision: Decision }
  | { kind: "answer"; id?: string; step: AnswerStep }
  | { kind: "pending" }
  | { kind: "status" }
  | { kind: "rules"; page: number }
  | { kind: "revoke"; rule: string }
  | { kind: "unclear"; hint?: string };

/** Long forms come first. A hyphen here stands for a space too, or for nothing. */
const SPELLINGS: [Exclude<Decision["name"], "answer">, string][] = [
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

const DASHES = /[\u2010-\u2015\u2212]|--/g;
const MENTION = /^(?:@[\w.-]+|<@[!&]?\w+(?:\|[^>]*)?>)[:,]?$/;
const VERB = /^([/!]?)(approve|deny|reject)(?:@\w+)?$/;
const isId = (word: string | undefined): word is string => /^(?=.*\d)[a-z0-9]{6}$/.test(word ?? "");

/** A word as it was typed, and as it is compared. */
interface Word {
  typed: string;
  plain: string;
}

function wordsOf(text: string): Word[] {
  return text
    .split(/\s+/)
    .map((typed) => {
      const plain = typed
        .toLowerCase()
        .replace(/[`\u200b-\u200d\ufeff]/g, "")
        .replace(DASHES, "-");
      // Phones add a full stop, and people put a dash or a colon between the parts.
      return { typed, plain: plain.replace(/^-(?!\d)|[-.,:]$/g, "") };
    })
    .filter((word) => word.typed !== "");
}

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
  const rest = verb ? skipBlank(words.slice(1)) : words;
  const typed = verb && verb !== "approve" ? parseDenial(rest) : parseArguments(rest, replyToCard && Boolean(verb));
  if (typed.kind === "answer") return typed.id || replyToCard ? typed : { kind: "unclear" };
  if (typed.kind !== "decide" || typed.id || replyToCard)
    return verb || typed.kind === "decide" ? typed : { kind: "unclear" };
  return prefix || addressed || rest.length === 0 || verb === "approve" ? { kind: "unclear" } : undefined;
}

/** A reply to a question is its answer, whatever words it has, unless it is plainly a command or names a request. */
export function parseReplyToQuestion(text: string): Typed | undefined {
  const [first, second] = wordsOf(text).map((word) => word.plain);
  const [, prefix, verb] = VERB.exec(first ?? "") ?? [];
  const isCommand = verb !== undefined && (prefix !== "" || isId(second));
  return isCommand || first === undefined ? parseTyped(text, true) : { kind: "answer", step: { step: "words", text } };
}

function parseAnswer(words: Word[], id: string | undefined): Typed | undefined {
  const plain = words.map((word) => word.plain).join(" ");
  if (/^(start[- ]?over|restart)$/.test(plain)) return { kind: "answer", id, step: { step: "restart" } };
  if (words[0]?.plain !== "answer") return undefined;
  const text = words
    .slice(1)
    .map((word) => word.typed)
    .join(" ");
  return text
    ? { kind: "answer", id, step: { step: "words", text } }
    : { kind: "unclear", hint: "Put your words after answer." };
}

function parseArguments(words: Word[], bareMeansOnce: boolean): Typed {
  const [first, second, third] = words.map((word) => word.plain).filter(Boolean);
  if (first === undefined)
    return bareMeansOnce ? { kind: "decide", decision: { name: "allow-once" } } : { kind: "pending" };
  if ((first === "list" || first === "pending") && !second) return { kind: "pending" };
  if (first === "status" && !second) return { kind: "status" };
  if (first === "rules" && !third && /^[1-9]\d{0,4}$/.test(second ?? "1"))
    return { kind: "rules", page: Number(second ?? 1) };
  if (first === "revoke" && second && !third) return { kind: "revoke", rule: second };

  const leadingId = isId(first) && !isDuration(first) ? first : undefined;
  const after = leadingId ? skipBlank(words.slice(1)) : words;
  if (leadingId && after.length === 0) return { kind: "decide", id: leadingId, decision: { name: "allow-once" } };
  const answer = parseAnswer(after, leadingId);
  if (answer) return answer;
  const plain = after.map((word) => word.plain).filter(Boolean);
  const phrase = plain.slice(0, 12).join(" ");
  const spelled = DECISION_WORDS.find(({ pattern }) => pattern.test(phrase));
  if (spelled?.name === "deny") return parseDenial(skipBlank(after.slice(1)), leadingId);

  const extra = plain.slice(spelled ? (spelled.pattern.exec(phrase)?.[0].trim().split(" ").length ?? 0) : 0);
  // After an id, a bare duration is how the "1 hour" button reads. Alone it could mean "wait".
  if (!spelled && !leadingId) return { kind: "unclear" };
  const name = spelled?.name ?? "allow-for";
  const at = leadingId ? -1 : [0, extra.length - 1].find((index) => isId(extra[index]) && !isDuration(extra[index]));
  const id = at === undefined || at < 0 ? leadingId : extra.splice(at, 1)[0];
  if (name !== "allow-for" && name !== "trust")
    return extra.length > 0 ? { kind: "unclear" } : { kind: "decide", id, decision: { name } };
  if (isDuration(extra.join(" ")))
    return { kind: "decide", id, decision: { name, durationMs: grantDuration(extra.join(" ")) } };
  return {
    kind: "unclear",
    hint: spelled && "The duration must be from 1s to 365d, with its unit, such as 30m or 2h.",
  };
}

function parseDenial(words: Word[], knownId?: string): Typed {
  const id = knownId ?? (isId(words[0]?.plain) ? words[0].plain : undefined);
  const reason = skipBlank(id === knownId ? words : words.slice(1))
    .map((word) => word.typed)
    .join(" ");
  return { kind: "decide", id, decision: { name: "deny", reason: reason || undefined } };
}

function skipBlank(words: Word[]): Word[] {
  const first = words.findIndex((word) => word.plain !== "");
  return first < 0 ? [] : words.slice(first);
}

function isDuration(text: string | undefined): boolean {
  try {
    return grantDuration(text) > 0;
  } catch {
    return false;
  }
}
