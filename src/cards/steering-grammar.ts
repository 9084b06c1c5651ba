// What people type to steer a session.
import { isExactId, ownWords, skipBlank, VERB, type Word, wordsAfterMention, wordsOf } from "./typed-words.js";

const ACTIONS = ["say", "pause", "continue", "stop", "diff", "status", "help"] as const;
export type SteeringAction = (typeof ACTIONS)[number];

export interface SteeringCommand {
  action: SteeringAction;
  /** All that follows the action's word. Only the ledger can tell whether it begins with a session. */
  rest: string;
  /** It was typed as `/stop`, a form that other bots have too. */
  isShort?: boolean;
}

const SHORT_FORM = /^[/!](\w+)(?:@\w+)?$/;
/** Wider than the real form, so that a mistyped handle is refused and not taken for a word. */
const LIKE_A_HANDLE = /^[a-z]{2}\d[a-z\d]{2}$/;
const LIKE_A_UUID = /^(?=.*\d)[\da-f]{8}(?:-[\da-f-]*)?$/;
const QUESTION_WORD = /^(why|what|what['’]?s|how|who|where|which|explain)$/;
const VERDICT =
  /^\W*(?:y|yes|yeah|yep|ok|okay|sure|fine|no|nope|go|do it|run it|approved?|allow|lgtm)\b|^\s*[👍👌✅]/iu;

const actionOf = (word: string | undefined): SteeringAction | undefined => ACTIONS.find((action) => action === word);

/** Undefined for any other text. `needsSlash` is for a reply, in which "approve stop…" could begin a sentence. */
export function parseSteering(text: string, needsSlash = false): SteeringCommand | undefined {
  const [first, ...after] = wordsAfterMention(text);
  const short = SHORT_FORM.exec(first?.plain ?? "")?.[1];
  // Telegram sends /start when somebody opens the bot.
  const shortAction = actionOf(short === "start" ? "help" : short);
  if (shortAction) return { ...command(shortAction, after, first), isShort: true };
  const [, prefix, verb] = VERB.exec(first?.plain ?? "") ?? [];
  const [second, ...rest] = skipBlank(after);
  const action = verb === "approve" && (prefix || !needsSlash) ? actionOf(second?.plain) : undefined;
  return action && command(action, rest, first);
}

/** A line that was copied from a code span can bring its backticks along. */
function command(action: SteeringAction, rest: Word[], first: Word | undefined): SteeringCommand {
  const text = ownWords(rest);
  const closesSpan = /^`[^`]*$/.test(first?.typed ?? "") && /^[^`]*`$/.test(text);
  return { action, rest: closesSpan ? text.slice(0, -1) : text };
}

/** A word alone that changes nothing needs no verb. */
export function parseBareWord(text: string): SteeringCommand | undefined {
  const word = text.trim().toLowerCase();
  return word === "help" || word === "status" ? { action: word, rest: "" } : undefined;
}

/** The word that may name a session, and the text after it. */
export function splitSession(rest: string): { word: string; after: string } {
  const [first, ...others] = skipBlank(wordsOf(rest));
  return { word: first?.typed.replace(/^`+|[`.,:]+$/g, "") ?? "", after: ownWords(others) };
}

/** A handle, a request's id, or the start of the name that an agent gives its session. */
export function looksLikeSession(word: string): boolean {
  const lower = word.toLowerCase();
  return LIKE_A_HANDLE.test(lower) || LIKE_A_UUID.test(lower) || isExactId(lower);
}

/** It reads as a yes or a no, though it may be too loose to decide a card. */
export function beginsAsVerdict(text: string): boolean {
  return VERDICT.test(text);
}

export function isQuestion(text: string): boolean {
  return /[?？؟][\s!?]*$/.test(text.slice(-20)) || QUESTION_WORD.test(wordsOf(text)[0]?.plain ?? "");
}
