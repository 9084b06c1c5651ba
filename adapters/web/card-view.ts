// A request as the page draws it. The page knows blocks and buttons, and nothing of what is being asked.
import { createHash } from "node:crypto";
import { formatDuration } from "../../src/base/duration.js";
import { visibleLine } from "../../src/base/visible.js";
import { buttonsFor, parseButton } from "../../src/cards/buttons.js";
import { bodyBlock, draftLines, pendingLines, planBlocks, titleLines, warningLines } from "../../src/cards/card.js";
import { type Conversation, detailBlocks } from "../../src/cards/details.js";
import { narrowerChoices } from "../../src/cards/grants.js";
import { outcomeLines, settledLines } from "../../src/cards/outcome.js";
import { withBox } from "../../src/cards/tick-box.js";
import { voteLabel, voteLines } from "../../src/cards/votes.js";
import { rulingOf } from "../../src/model/decision.js";
import { type Button, bold, line } from "../../src/model/message.js";
import type { Request } from "../../src/model/request.js";
import type { CardButton, CardView } from "./protocol.js";

export function versionOf({ expiresAt, outcome, draft, poll, why, offer }: Request): string {
  const shown = [expiresAt, draft, poll, why, offer, outcome && { ...outcome, collectedAt: undefined }];
  return createHash("sha256").update(JSON.stringify(shown)).digest("base64url").slice(0, 12);
}

export function cardView(request: Request, conversation?: Conversation): CardView {
  const { id, status, outcome } = request;
  const body = [...titleLines(request), ...(planBlocks(request) ?? [bodyBlock(request)])];
  const voted = hasOperatorVoted(request);
  const all = buttonsFor(request, true)
    .flat()
    .filter((button) => !(voted && cardButton(request, button).decision?.decision === "allow-once"));
  // The page has a "More…" of its own, for the buttons that a chat's would add.
  const atOnce = new Set(buttonsFor(request, false).flatMap((row) => row.map(({ data }) => data)));
  const main = all.filter(({ data }) => atOnce.has(data));
  const narrower = all.filter(({ data }) => !atOnce.has(data));
  const blocks = outcome
    ? [...outcomeLines(request, outcome), ...body, ...settledLines(request, outcome)]
    : [...body, ...warningLines(request), ...pendingLines(request, false), ...draftLines(request)];
  return {
    id,
    version: versionOf(request),
    status,
    impact: request.impact,
    expiresAt: new Date(request.expiresAt).toISOString(),
    blocks: [...blocks, ...(voted ? [line(bold(voteLabel({ vote: "counted" })))] : []), ...voteLines(request)],
    buttons: main.map((button) => cardButton(request, button)),
    question: request.display?.questions && !outcome ? (request.draft?.answers.length ?? 0) : undefined,
    isCommand: !request.action,
    lastAct: lastActOf(request),
    details: outcome ? [] : detailBlocks(request, conversation),
    more: { blocks: narrowerChoices(request), buttons: narrower.map((button) => cardButton(request, button)) },
  };
}

/** The console and the CLI are one voter, the only one with no account. */
function hasOperatorVoted({ poll, outcome }: Request): boolean {
  return !outcome && !!poll?.votes.some(({ by, counts }) => counts && by.id === undefined);
}

/** A chat's button has room for the start of an option, and the page's for all of it. */
function wholeLabel({ display, draft }: Request, { question, option }: { question: number; option: number }): string {
  const { options = [], multiple } = display?.questions?.[question] ?? {};
  const text = `${option + 1}. ${visibleLine(options[option]?.label ?? "")}`;
  return multiple ? withBox(text, draft?.ticked.includes(option) ?? false) : text;
}

function lastActOf(request: Request): CardView["lastAct"] {
  const ruling = rulingOf(request);
  if (ruling) return { via: ruling.by.via, decision: ruling.decision.name };
  return request.draft && { via: request.draft.by.via, decision: "answer" };
}

function cardButton(request: Request, { data, ...look }: Button): CardButton {
  const action = parseButton(data)?.action;
  if (typeof action !== "object") return look;
  if ("option" in action) return { ...look, label: wholeLabel(request, action), step: action };
  if ("step" in action) return { ...look, step: action };
  const duration = "durationMs" in action ? formatDuration(action.durationMs) : undefined;
  return { ...look, decision: { decision: action.name, duration, revision: action.revision } };
}
