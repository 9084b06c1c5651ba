// Decides when the cards of a burst go out, and which of them go together.
import { randomBytes } from "node:crypto";
import { SECOND } from "../../base/duration.js";
import type { Fits } from "../../cards/fitting.js";
import { groupFits, MAX_MEMBERS } from "../../cards/group.js";
import { needsOwnCard } from "../../cards/own-card.js";
import type { BurstCard } from "../../ledger/cards.js";
import type { Records } from "../../ledger/ledger.js";
import type { Group } from "../../model/group.js";

/** A burst is over when nothing has come for this long. */
const QUIET_MS = 1.5 * SECOND;
const MAX_GATHER_MS = 5 * SECOND;

/** How many waiting cards are looked at for one group, since some of them may need their own. */
export const MAX_CANDIDATES = 3 * MAX_MEMBERS;

/** How much longer to wait for the rest of a burst. */
export function gatherMs(waiting: readonly BurstCard[], now: number): number {
  const times = waiting.map(({ createdAt }) => createdAt);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  // A time in the future means that the clock has been set back.
  if (waiting.length === 0 || waiting.length >= MAX_MEMBERS || last > now) return 0;
  return Math.max(0, Math.min(last + QUIET_MS, first + MAX_GATHER_MS) - now);
}

/** The oldest of the waiting cards that one message holds, and their numbers in the ledger. One alone is no group. */
export async function chooseGroup(
  { requests }: Records,
  waiting: readonly BurstCard[],
  verb: string,
  fits: Fits,
): Promise<{ group: Group; replaced: number[] } | undefined> {
  let group: Group = { id: randomBytes(8).toString("hex"), members: [] };
  const replaced: number[] = [];
  for (const { seq, requestId } of waiting) {
    const request = await requests.get(requestId);
    if (!request || request.outcome || needsOwnCard(request)) continue;
    const larger = { ...group, members: [...group.members, { number: replaced.length + 1, request }] };
    if (!groupFits(larger, verb, fits)) break;
    group = larger;
    replaced.push(seq);
  }
  return replaced.length > 1 ? { group, replaced } : undefined;
}
