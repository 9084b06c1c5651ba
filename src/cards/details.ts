// What is behind a card's Details button. It explains, and nothing that a decision rests on is only here.
import { maskText } from "../base/secrets.js";
import { clip, visible } from "../base/visible.js";
import { type Block, bold, brief, line, type Message, prose } from "../model/message.js";
import type { Request } from "../model/request.js";
import { impactLine, purposeLines, typingHint, whyLine } from "./card.js";
import { type Fits, fitted } from "./fitting.js";
import { offersGrant, ruleLines } from "./grants.js";
import { endOf } from "./last-words.js";

const WORDS_SHOWN_CHARS = 500;
const CAUSE_SHOWN_CHARS = 500;

/** What the request's session last reported. */
export interface Conversation {
  prompt?: string;
  last_words?: string;
}

const quoted = (label: string, text: string): Block[] => [line(bold(label)), { kind: "code", text, form: "text" }];

/** A prompt says what is wanted at its start, and an agent what it will do next at its end. */
function conversationBlocks({ prompt = "", last_words = "" }: Conversation = {}): Block[] {
  const [asked, said] = [visible(maskText(prompt)), visible(maskText(last_words))];
  if (!asked && !said) return [line("There is no prompt, and there are no last words, to show.")];
  return [
    ...(asked ? quoted("The user's last prompt:", clip(asked, WORDS_SHOWN_CHARS)) : []),
    ...(said ? quoted("The agent's last words:", endOf(said, WORDS_SHOWN_CHARS)) : []),
  ];
}

function confinementNotes({ runs, offer, confining }: Request): Block[] {
  if (runs === "confined" || offer.project?.confined) {
    return [line(bold("Confined means:"), " no credentials, no writes elsewhere, and a card for each new host")];
  }
  const cause = confining?.cannotConfine;
  return cause ? [line(bold("Cannot confine it:"), " ", prose(brief(cause, CAUSE_SHOWN_CHARS)))] : [];
}

/** The most wanted come first. */
export function detailBlocks(request: Request, conversation: Conversation | undefined): Block[] {
  return [
    whyLine(request),
    ...conversationBlocks(conversation),
    ...purposeLines(request),
    ...impactLine(request),
    ...confinementNotes(request),
    ...(offersGrant(request) ? ruleLines(request, "Always allows, in full:", request.offer.always) : []),
  ];
}

/** The answer to Details, and to a question about a card. `conversation` is the record of the request's session. */
export function detailsMessage(
  request: Request,
  conversation: Conversation | undefined,
  verb: string,
  fits: Fits,
): Message {
  const title = line(bold(`Details of ${request.id}:`), " ", brief(request.command, 60));
  const blocks = [title, ...detailBlocks(request, conversation)];
  const footer = (shown: number): Block[] => [
    ...(shown < blocks.length ? [line("The rest did not fit.")] : []),
    ...(request.outcome ? [] : [line("Nothing is decided yet."), typingHint(request, verb)]),
  ];
  return { ...fitted(blocks, footer, fits), explains: request.id };
}
