// What a typed message is for, given what it replies to. Whatever could be read in two ways decides and sends nothing.
import { isAboutRequest, isPlainlyCommand, parseReplyToQuestion, parseTyped, type Typed } from "../cards/grammar.js";
import { type JoiningCommand, parseJoining } from "../cards/joining.js";
import {
  beginsAsVerdict,
  isQuestion,
  parseBareWord,
  parseSteering,
  type SteeringCommand,
} from "../cards/steering-grammar.js";
import type { TypedText } from "../model/channel.js";
import { isGranting, stillOffered } from "../model/decision.js";
import type { Request } from "../model/request.js";
import type { RepliedTo } from "./replied-to.js";

export type TextMeaning =
  | { is: "command"; typed: Typed }
  | { is: "steering"; command: SteeringCommand }
  | { is: "joining"; command: JoiningCommand }
  /** Words for the session that it replies to. */
  | { is: "words"; couldDecide: boolean }
  /** It replies to a card that waits, and does not decide it. */
  | { is: "undecided" | "which-card"; request: Request }
  | { is: "to-group" }
  | { is: "for-others" }
  | { is: "stray" };

export function meaningOf(event: TypedText, to: RepliedTo): TextMeaning {
  const { text, verbatim = text, inThread } = event;
  const isReply = to.session !== undefined || to.shown.length > 0;
  const command = parseSteering(verbatim, isReply && !inThread) ?? (isReply ? undefined : parseBareWord(text));
  if (command) return { is: "steering", command };
  const joining = parseJoining(text, isReply && !inThread);
  if (joining) return { is: "joining", command: joining };
  const typed =
    to.request?.display?.questions && !to.request.outcome ? parseReplyToQuestion(text) : parseTyped(text, isReply);
  if (!typed) return { is: "stray" };
  if (!isReply) return { is: "command", typed };

  const isAboutCard = isAboutRequest(typed);
  const pending = to.shown.find(({ outcome }) => !outcome);
  // Without the verb, a word such as "sha256" is an id only if it is that of a card here.
  const namesItsOwn = isAboutCard && to.shown.some(({ id }) => id === typed.id);
  // A thread takes no slash commands, so there the verb alone begins a list.
  const isList = Boolean(inThread) && !isAboutCard && typed.kind !== "unclear";
  const isCommand = isPlainlyCommand(text) || namesItsOwn || isList;
  if (isCommand && (!isAboutCard || typed.id || to.request)) return { is: "command", typed };
  if (event.mayBeForOthers && !isCommand) return { is: "for-others" };
  if (pending) return toPending(text, typed, pending, to);
  if (to.request && staysWithCard(typed, to.request)) return { is: "command", typed };
  if (isCommand) return { is: "command", typed: { kind: "unclear" } };
  return to.session ? { is: "words", couldDecide: isAboutCard || beginsAsVerdict(text) } : { is: "to-group" };
}

/** An expired card still grants for next time, and a card without a session has nobody to pass words on to. */
function staysWithCard(typed: Typed, request: Request): boolean {
  if (typed.kind === "details") return true;
  if (typed.kind !== "decide") return false;
  return !request.session || (isGranting(typed.decision.name) && stillOffered(request).length > 0);
}

function toPending(text: string, typed: Typed, request: Request, to: RepliedTo): TextMeaning {
  const isFreeText = typed.kind === "unclear" && !typed.hint;
  const details: TextMeaning = { is: "command", typed: { kind: "details", id: request.id } };
  if (to.isVague) {
    if (isFreeText) return { is: "words", couldDecide: beginsAsVerdict(text) };
    return typed.kind === "details" ? details : { is: "which-card", request };
  }
  if (!to.request) return { is: "to-group" };
  if (!isFreeText) return { is: "command", typed };
  return isQuestion(text) ? details : { is: "undecided", request };
}
