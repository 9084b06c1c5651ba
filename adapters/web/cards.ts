import { createHash } from "node:crypto";
import * as z from "zod";
import type { OperatorParts } from "../../src/api/operator.js";
import { formatDuration } from "../../src/base/duration.js";
import { visible } from "../../src/base/visible.js";
import { buttonsFor, parseButton } from "../../src/cards/buttons.js";
import { narrowerChoices, outcomeLines, pendingDetails, settledDetails, warningLines } from "../../src/cards/card.js";
import type { Block, Button } from "../../src/model/message.js";
import type { Request } from "../../src/model/request.js";
import { type CardButton, type CardsQuery, type CardsUpdate, type CardView, MAX_CARDS } from "./protocol.js";

const UPDATE_MAX_BYTES = 4 * 1024 * 1024;

export const cardsQuerySchema: z.ZodType<CardsQuery> = z.strictObject({
  limit: z.int().min(1).max(MAX_CARDS),
  filter: z.string(),
  known: z.record(z.string(), z.string()),
});

/** Only what differs from the page's copy, since a command can be long and changes come often. */
export async function cardsUpdate(
  { ledger, store }: Pick<OperatorParts, "ledger" | "store">,
  query: CardsQuery,
): Promise<CardsUpdate> {
  const { requests } = ledger.read;
  const known = new Map(Object.entries(query.known));
  const filter = query.filter.trim().toLowerCase();
  const pending = await requests.pending();
  const matching = pending.filter(({ id, agent }) => id.includes(filter) || agent.toLowerCase().includes(filter));
  const cards: CardView[] = [];
  const gone: string[] = [];
  let bytes = 0;
  for (const id of new Set([...known.keys(), ...matching.slice(0, query.limit).map((each) => each.id)])) {
    if (bytes >= UPDATE_MAX_BYTES) break;
    const request = await requests.get(id);
    if (!request) gone.push(id);
    else if (versionOf(request) !== known.get(id)) {
      const card = cardView(request);
      cards.push(card);
      bytes += Buffer.byteLength(JSON.stringify(card));
    }
  }
  const cut = bytes >= UPDATE_MAX_BYTES;
  return {
    pending: pending.length,
    matching: matching.length,
    cards,
    cut,
    gone,
    policyProblem: store.problem?.message,
  };
}

function versionOf({ expiresAt, outcome }: Request): string {
  const shown = [expiresAt, outcome && { ...outcome, collectedAt: undefined }];
  return createHash("sha256").update(JSON.stringify(shown)).digest("base64url").slice(0, 12);
}

function cardView(request: Request): CardView {
  const { id, status, outcome } = request;
  const command: Block = { kind: "code", text: visible(request.command) };
  const [first = [], ...rest] = buttonsFor(request, true);
  const main = request.offer.project && !outcome ? [...first, ...(rest[0] ?? [])] : first;
  const narrower = main === first ? rest : rest.slice(1);
  return {
    id,
    version: versionOf(request),
    status,
    impact: request.impact,
    expiresAt: new Date(request.expiresAt).toISOString(),
    blocks: outcome
      ? [...outcomeLines(request, outcome), command, ...settledDetails(request, outcome)]
      : [...warningLines(request), command, ...pendingDetails(request, false)],
    buttons: main.map(cardButton),
    more: { blocks: outcome ? [] : narrowerChoices(request), buttons: narrower.flat().map(cardButton) },
  };
}

function cardButton({ data, ...look }: Button): CardButton {
  const action = parseButton(data)?.action;
  if (typeof action !== "object") return look;
  const duration = "durationMs" in action ? formatDuration(action.durationMs) : undefined;
  return { ...look, decision: { decision: action.name, duration } };
}
