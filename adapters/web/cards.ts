import * as z from "zod";
import { eachRequest } from "../../src/api/each-request.js";
import { machineFilterSchema } from "../../src/api/filters.js";
import type { OperatorParts } from "../../src/api/operator.js";
import type { Policy } from "../../src/policy/policy.js";
import { BaseProblem } from "../../src/store/based-store.js";
import { Bursts } from "./bursts.js";
import { cardView, versionOf } from "./card-view.js";
import { PendingFilter } from "./pending-filter.js";
import { type CardsQuery, type CardsUpdate, type CardView, MAX_CARDS } from "./protocol.js";

const UPDATE_MAX_BYTES = 4 * 1024 * 1024;
/** Bursts are looked for among this many of the oldest requests. */
const BURST_CANDIDATES = 200;

export const cardsQuerySchema: z.ZodType<CardsQuery> = z.strictObject({
  limit: z.int().min(1).max(MAX_CARDS),
  settled: z.int().min(0).max(MAX_CARDS).optional(),
  filter: z.string().max(1000),
  ...machineFilterSchema.shape,
  known: z.record(z.string(), z.string()),
});

/** Tells a page what its Pending view should show. */
export class CardUpdates {
  private readonly filter: PendingFilter;
  private readonly bursts: Bursts;
  private readonly timeZone = localTimeZone();

  constructor(private readonly parts: Pick<OperatorParts, "ledger" | "store" | "now">) {
    this.filter = new PendingFilter(parts.ledger.read);
    this.bursts = new Bursts(parts.ledger.read);
  }

  async answer(query: CardsQuery): Promise<CardsUpdate> {
    const { ledger, store, now } = this.parts;
    const pending = await ledger.read.requests.pending();
    const matching = await this.filter.matching(pending, query);
    const shown = matching.slice(0, query.limit).map(({ id }) => id);
    const { policy, version } = store.current();
    const { settled: settledLimit = 0 } = query;
    const expired = await ledger.read.requests.unanswered(settledLimit + 1);
    const newestFirst = [...grantingRequests(policy, now()), ...expired].sort((a, b) => b.at - a.at);
    const withButtons = [...new Set(newestFirst.map(({ id }) => id))];
    const settled = withButtons.slice(0, settledLimit);
    return {
      machines: (await ledger.read.machines.list()).map(({ name, owner }) => ({ name, owner })),
      pending: pending.length,
      matching: matching.length,
      shown,
      settled,
      hasOlderSettled: settled.length < withButtons.length,
      bursts: await this.bursts.among(matching.slice(0, BURST_CANDIDATES)),
      ...(await this.differing([...shown, ...settled], new Map(Object.entries(query.known)))),
      now: now(),
      timeZone: this.timeZone,
      policyVersion: version,
      policyProblem: store.problem?.message,
      isBaseProblem: store.problem instanceof BaseProblem,
    };
  }

  /** Only what differs from the page's copy, since a command can be long and changes come often. */
  private async differing(
    wanted: string[],
    known: Map<string, string>,
  ): Promise<Pick<CardsUpdate, "cards" | "gone" | "cut">> {
    const cards: CardView[] = [];
    const missing = new Set(known.keys());
    let bytes = 0;
    for await (const request of eachRequest(this.parts.ledger.read, [...new Set([...known.keys(), ...wanted])])) {
      missing.delete(request.id);
      if (versionOf(request) === known.get(request.id)) continue;
      const session = request.outcome ? undefined : request.session;
      const record = session ? await this.parts.ledger.read.sessions.get({ ...request, session }) : undefined;
      const card = cardView(request, record);
      cards.push(card);
      bytes += Buffer.byteLength(JSON.stringify(card));
      if (bytes >= UPDATE_MAX_BYTES) return { cards, gone: [], cut: true };
    }
    return { cards, gone: [...missing], cut: false };
  }
}

/** A `TZ` such as "JST-9", or an empty one, has no name that a browser knows, so it is given as its offset. */
function localTimeZone(): string {
  const format = new Intl.DateTimeFormat("en-US", { timeZoneName: "longOffset" });
  const name: string | undefined = format.resolvedOptions().timeZone;
  if (name && name !== "Etc/Unknown") return name;
  return /[+-]\d\d:\d\d/.exec(format.format())?.[0] ?? "UTC";
}

/** The request behind each grant that is in force, and when it was made. */
function grantingRequests({ rules }: Policy, now: number): { id: string; at: number }[] {
  return rules.flatMap(({ isBase, rule: { request, expiresAt, grantedAt } }) => {
    const isInForce = expiresAt === undefined || Date.parse(expiresAt) > now;
    return request && isInForce && !isBase ? { id: request, at: Date.parse(grantedAt ?? "") || 0 } : [];
  });
}
