// Several requests of one agent on one machine, shown and decided together.
import * as z from "zod";
import { eachRequest } from "../../src/api/each-request.js";
import type { OperatorParts } from "../../src/api/operator.js";
import { SaysoError } from "../../src/base/error.js";
import { bodyBlock, purposeLines, warningLines } from "../../src/cards/card.js";
import { alwaysNeedsOwnCard, needsOwnCard } from "../../src/cards/own-card.js";
import { isAgentSession } from "../../src/client/ci-session.js";
import type { Records } from "../../src/ledger/ledger.js";
import type { Actor } from "../../src/model/actor.js";
import { machineText } from "../../src/model/machine.js";
import { line, literal } from "../../src/model/message.js";
import type { Request } from "../../src/model/request.js";
import { type Burst, type BurstDecision, type BurstItem, type BurstResult, MAX_BURST } from "./protocol.js";

export const burstDecisionSchema: z.ZodType<BurstDecision> = z.strictObject({
  ids: z.array(z.string()).min(1).max(MAX_BURST),
  decision: z.enum(["allow-once", "deny"]),
});

function burstItem(request: Request): BurstItem {
  const place = line("in ", literal(request.cwd));
  // Requests without an agent's session may differ in nothing else.
  const purpose = isAgentSession(request.session) ? [] : purposeLines(request);
  return { id: request.id, blocks: [...warningLines(request), bodyBlock(request), place, ...purpose] };
}

function askerOf(request: Request): string {
  const machine = machineText(request);
  return machine ? `${request.agent} on ${machine}` : request.agent;
}

/** An agent can be named "a on b", so the text of `askerOf` is no key. */
const keyOf = ({ machine, agent }: Request): string => JSON.stringify([machine, agent]);

/** A pending request. It has no `item` if it needs its own card. */
type PossibleMember = Pick<Burst, "key" | "asker"> & { item?: BurstItem };

export class Bursts {
  /** Those that need their own card whatever the policy says. They can be large, so each is read only once. */
  private alwaysAlone = new Map<string, PossibleMember>();

  constructor(private readonly records: Records) {}

  async among(pending: readonly { id: string }[]): Promise<Burst[]> {
    const ids = pending.map(({ id }) => id);
    this.alwaysAlone = new Map([...this.alwaysAlone].filter(([id]) => ids.includes(id)));
    const items = new Map(this.alwaysAlone);
    for await (const request of eachRequest(
      this.records,
      ids.filter((id) => !items.has(id)),
    )) {
      const item = needsOwnCard(request) ? undefined : burstItem(request);
      const candidate = { key: keyOf(request), asker: askerOf(request), item };
      items.set(request.id, candidate);
      if (alwaysNeedsOwnCard(request)) this.alwaysAlone.set(request.id, candidate);
    }
    const bursts = new Map<string, Burst>();
    for (const { key, asker, item } of ids.flatMap((id) => items.get(id) ?? [])) {
      const burst = bursts.get(key) ?? { key, asker, items: [], leftOut: 0 };
      bursts.set(key, burst);
      if (!item) burst.leftOut++;
      else if (burst.items.length < MAX_BURST) burst.items.push(item);
    }
    return [...bursts.values()];
  }
}

/** Decides the requests that are named, and no other. If they are not a burst, it decides none. */
export async function decideBurst(
  { ledger, approvals }: Pick<OperatorParts, "ledger" | "approvals">,
  { ids, decision }: BurstDecision,
  by: Actor,
): Promise<BurstResult> {
  const named = [...new Set(ids)];
  const keys: string[] = [];
  for await (const request of eachRequest(ledger.read, named)) {
    if (needsOwnCard(request)) throw new SaysoError("not_offered", `${request.id} must be decided on its own card`);
    keys.push(keyOf(request));
  }
  if (keys.length < named.length) throw new SaysoError("not_found", "one of those ids names no request");
  if (new Set(keys).size > 1)
    throw new SaysoError("bad_request", "the requests must all be of one agent on one machine");

  const { decided, late, needVotes, failures } = await approvals.decideTogether(named, decision, by);
  const failure = needVotes > 0 ? "a new rule wants votes, which are cast on a request's own card" : undefined;
  return { decided: decided.length, late, failed: needVotes + failures.length, failure: failures[0] ?? failure };
}
