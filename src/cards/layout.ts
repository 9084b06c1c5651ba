// Fits a card into a channel's limits. What the card has no room for goes ahead of it, whole.
import { clip } from "../base/visible.js";
import { stillOffered } from "../model/decision.js";
import { type Block, bold, type CodeBlock, code, line, type Message, plainText, say } from "../model/message.js";
import type { Request } from "../model/request.js";
import { chatButtonsFor } from "./buttons.js";
import {
  bodyBlock,
  draftLines,
  pendingFooter,
  pendingLines,
  planBlocks,
  sizeLines,
  titleLines,
  warningLines,
} from "./card.js";
import type { Fits } from "./fitting.js";
import { markdownBlocks } from "./markdown.js";
import { outcomeLines, settledLines } from "./outcome.js";
import { ANSWERS_CHARS } from "./question.js";
import { roomForVotes, voteLines } from "./votes.js";

/** What a card has room for. The rest is sent ahead of it. */
interface CardRoom {
  command: boolean;
  details: boolean;
}

const ROOMS: CardRoom[] = [
  { command: true, details: true },
  { command: false, details: true },
  { command: true, details: false },
  { command: false, details: false },
];

const PREVIEW_CHARS = 200;
const OUTCOME_CHARS = 420; // the most that outcomeLines adds
const MAX_PARTS = 3;
/** A plan is read from top to bottom, which is easier in the chat than in a file. */
const MAX_PLAN_PARTS = 8;
/** More than any platform takes in one message. */
const PART_MAX_CHARS = 16_384;

const DETAILS_ABOVE = line("Who asks, and what always allows, is above.");

function wholeBody(request: Request, body: CodeBlock): Block[] {
  const size = sizeLines(request);
  return size.length > 0 ? [{ ...body, folded: true }, ...size] : [body];
}

function startOf(request: Request, body: CodeBlock): Block[] {
  const text = clip(body.text, PREVIEW_CHARS).split("\n").slice(0, 5).join("\n");
  return (planBlocks(request) && markdownBlocks(text)) ?? [{ ...body, text }];
}

function compose(request: Request, verb: string, expanded: boolean, room: CardRoom, hasButtons = true): Message {
  const body = bodyBlock(request);
  const { length } = request.display?.text ?? request.command;
  const commandBlocks: Block[] = room.command
    ? (planBlocks(request) ?? wholeBody(request, body))
    : [...startOf(request, body), line(bold("Only its start is shown here."), ` All ${length} characters are above.`)];
  const title = titleLines(request);
  const buttons = chatButtonsFor(request, expanded);
  const { outcome } = request;
  if (outcome) {
    const least = stillOffered(request).length > 0 ? [...warningLines(request), DETAILS_ABOVE] : [];
    const details = room.details ? settledLines(request, outcome, expanded) : least;
    return {
      blocks: [
        ...outcomeLines(request, outcome),
        ...title,
        ...commandBlocks,
        ...details,
        ...voteLines(request),
        line(`Request ${request.id}`),
      ],
      buttons,
    };
  }
  const details = room.details ? pendingLines(request, expanded) : [DETAILS_ABOVE];
  return {
    blocks: [
      ...title,
      ...commandBlocks,
      ...warningLines(request),
      ...details,
      ...draftLines(request),
      ...voteLines(request),
      ...pendingFooter(request, verb, hasButtons),
    ],
    buttons,
  };
}

/** Room for every later state too, so that no edit has to drop what the card once showed. */
function roomFor(request: Request, verb: string, fits: Fits): CardRoom {
  const poll = request.poll && { quorums: [], votes: [], missing: [], awaited: [] };
  const pending = { ...request, outcome: undefined, draft: undefined, poll };
  const votes = roomForVotes(request);
  const holds = (message: Message): boolean => fits({ ...message, blocks: [...message.blocks, ...votes] });
  const laterChars = OUTCOME_CHARS + (request.display?.questions ? ANSWERS_CHARS : 0);
  const settled = (room: CardRoom): Message => {
    const { blocks } = compose({ ...pending, purpose: undefined, why: [], does: [] }, verb, false, room);
    return { blocks: [line(code("x".repeat(laterChars))), ...blocks] };
  };
  const expired: Request = {
    ...pending,
    status: "expired",
    outcome: { at: request.expiresAt, cause: { kind: "timeout" } },
  };
  const roomy = (room: CardRoom): boolean =>
    holds(compose(pending, verb, true, room)) && holds(settled(room)) && holds(compose(expired, verb, true, room));
  return ROOMS.find(roomy) ?? { command: false, details: false };
}

/** The card as it should look now. */
export function layOutCard(request: Request, verb: string, expanded: boolean, fits: Fits, hasButtons = true): Message {
  const card = compose(request, verb, expanded, roomFor(request, verb, fits), hasButtons);
  return fits(card) ? card : compose(request, verb, expanded, { command: false, details: false }, hasButtons);
}

/** What the card has no room for, whole, to be posted before it: a few messages, or else a file. */
export function layOutOverflow(request: Request, verb: string, fits: Fits, filesWork = true): Message[] {
  const room = roomFor(request, verb, fits);
  const whole = (what: string, { text, form }: Pick<CodeBlock, "text" | "form">): Message[] => {
    const maxParts = what === "plan" ? MAX_PLAN_PARTS : MAX_PARTS;
    const parts = split(text, fits, filesWork ? maxParts : Number.POSITIVE_INFINITY);
    const title = `The ${what} of request ${request.id}`;
    if (!parts) return [{ ...say(`${title}, in full:`), file: { name: `${what}-${request.id}.txt`, text } }];
    return parts.map((part, index) => partMessage(`${title}, part ${index + 1} of ${parts.length}:`, part, form));
  };
  return [
    ...(room.command
      ? []
      : (planParts(request, fits) ?? whole(request.display?.textName ?? "command", bodyBlock(request)))),
    ...(room.details ? [] : whole("details", { text: plainText({ blocks: pendingLines(request, true) }) })),
  ];
}

/** A drawn plan, broken between its lines. Undefined if that takes too many messages, or one block is too long. */
function planParts(request: Request, fits: Fits): Message[] | undefined {
  const blocks = planBlocks(request);
  if (!blocks) return undefined;
  const message = (part: Block[], number: number, count: number): Message => ({
    blocks: [line(`The plan of request ${request.id}, part ${number} of ${count}:`), ...part],
  });
  const holds = (part: Block[]): boolean => fits(message(part, MAX_PLAN_PARTS, MAX_PLAN_PARTS));
  const parts: Block[][] = [];
  for (const block of blocks) {
    const last = parts.at(-1);
    if (last && holds([...last, block])) last.push(block);
    else if (parts.length < MAX_PLAN_PARTS && holds([block])) parts.push([block]);
    else return undefined;
  }
  return parts.map((part, index) => message(part, index + 1, parts.length));
}

function partMessage(title: string, text: string, form?: CodeBlock["form"]): Message {
  return { blocks: [line(title), { kind: "code", text, form }] };
}

/** Undefined if it takes more than `maxParts`. */
function split(text: string, fits: Fits, maxParts: number): string[] | undefined {
  const parts: string[] = [];
  for (let rest = text; rest !== ""; ) {
    if (parts.length === maxParts) return undefined;
    let [low, high] = [1, Math.min(rest.length, PART_MAX_CHARS)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (fits(partMessage("x".repeat(60), rest.slice(0, middle).toWellFormed()))) low = middle;
      else high = middle - 1;
    }
    const end = low < rest.length ? breakBefore(rest, low) : low;
    parts.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return parts;
}

/** After a line if one ends nearby, and never inside a surrogate pair. */
function breakBefore(text: string, limit: number): number {
  const afterLine = text.lastIndexOf("\n", limit - 1) + 1;
  if (afterLine > limit * 0.8) return afterLine;
  return limit > 1 && /[\ud800-\udbff]/.test(text[limit - 1] ?? "") ? limit - 1 : limit;
}
