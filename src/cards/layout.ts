import { clip, visible } from "../base/visible.js";
import { type Block, bold, code, line, type Message, plainText, say } from "../model/message.js";
import type { Request } from "../model/request.js";
import { buttonsFor } from "./buttons.js";
import { outcomeLines, pendingDetails, pendingFooter, settledDetails, warningLines } from "./card.js";

export type Fits = (message: Message) => boolean;

/** What a card has room for. The rest is sent ahead of it. */
interface Room {
  command: boolean;
  details: boolean;
}

const ROOMS: Room[] = [
  { command: true, details: true },
  { command: false, details: true },
  { command: true, details: false },
  { command: false, details: false },
];

const PREVIEW_CHARS = 200;
const OUTCOME_CHARS = 420; // the most that outcomeLines adds
const MAX_PARTS = 3;

function compose(request: Request, verb: string, expanded: boolean, room: Room): Message {
  const command = visible(request.command);
  const commandBlocks: Block[] = room.command
    ? [{ kind: "code", text: command }]
    : [
        { kind: "code", text: clip(command, PREVIEW_CHARS).split("\n").slice(0, 5).join("\n") },
        line(bold("Only its start is shown here."), ` All ${request.command.length} characters are above.`),
      ];
  const buttons = buttonsFor(request, expanded);
  const { outcome } = request;
  if (outcome) {
    const details = room.details ? settledDetails(request, outcome) : [];
    return {
      blocks: [...outcomeLines(request, outcome), ...commandBlocks, ...details, line(`Request ${request.id}`)],
      buttons,
    };
  }
  const details = room.details
    ? pendingDetails(request, expanded)
    : [line("Who asks, and what always allows, is above.")];
  return { blocks: [...commandBlocks, ...warningLines(request), ...details, ...pendingFooter(request, verb)], buttons };
}

/** Room for every later state too, so that no edit has to drop what the card once showed. */
function roomFor(request: Request, verb: string, fits: Fits): Room {
  const pending = { ...request, outcome: undefined };
  const settled = (room: Room): Message => {
    const { blocks } = compose({ ...pending, purpose: undefined, why: [], does: [] }, verb, false, room);
    return { blocks: [line(code("x".repeat(OUTCOME_CHARS))), ...blocks] };
  };
  const roomy = (room: Room): boolean => fits(compose(pending, verb, true, room)) && fits(settled(room));
  return ROOMS.find(roomy) ?? { command: false, details: false };
}

/** The card as it should look now. */
export function layOutCard(request: Request, verb: string, expanded: boolean, fits: Fits): Message {
  const card = compose(request, verb, expanded, roomFor(request, verb, fits));
  return fits(card) ? card : compose(request, verb, expanded, { command: false, details: false });
}

/** What the card has no room for, whole, to be posted before it: a few messages, or else a file. */
export function layOutOverflow(request: Request, verb: string, fits: Fits, filesWork = true): Message[] {
  const room = roomFor(request, verb, fits);
  const whole = (what: string, text: string): Message[] => {
    const parts = split(text, fits, filesWork ? MAX_PARTS : Number.POSITIVE_INFINITY);
    const title = `The ${what} of request ${request.id}`;
    if (!parts) return [{ ...say(`${title}, in full:`), file: { name: `${what}-${request.id}.txt`, text } }];
    return parts.map((part, index) => partMessage(`${title}, part ${index + 1} of ${parts.length}:`, part));
  };
  return [
    ...(room.command ? [] : whole("command", visible(request.command))),
    ...(room.details ? [] : whole("details", plainText({ blocks: pendingDetails(request, true) }))),
  ];
}

function partMessage(title: string, text: string): Message {
  return { blocks: [line(title), { kind: "code", text }] };
}

/** Undefined if it takes more than `maxParts`. */
function split(text: string, fits: Fits, maxParts: number): string[] | undefined {
  const parts: string[] = [];
  for (let rest = text; rest !== ""; ) {
    if (parts.length === maxParts) return undefined;
    let [low, high] = [1, rest.length];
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
