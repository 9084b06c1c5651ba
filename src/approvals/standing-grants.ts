// Keeps each settled request's record of its grants in step with the policy, so that its card shows which still stand.
import type { Records } from "../ledger/ledger.js";
import type { Actor } from "../model/actor.js";
import { grantedRules, rulingOf } from "../model/decision.js";
import type { Request, RequestOutcome, Settled } from "../model/request.js";
import type { Rule } from "../model/rule.js";
import { PolicyRule } from "../policy/policy-rule.js";
import { makesRedundant } from "../policy/redundancy.js";
import { ruleId } from "../policy/rule.js";
import type { Batch } from "./batch.js";

/** Changes a settled request's outcome, and has its cards show that. */
export async function amend(batch: Batch, request: Settled, change: Partial<RequestOutcome>): Promise<Settled> {
  const outcome = { ...request.outcome, ...change };
  await batch.records.requests.saveOutcome(request.id, outcome);
  await batch.records.cards.touch(request.id);
  return { ...request, outcome };
}

/** The requests that may have granted one of these rules when the policy already held it. */
export async function findSharers({ requests }: Records, rules: readonly PolicyRule[]): Promise<Request[]> {
  if (rules.length === 0) return [];
  const times = rules.map(({ rule }) => Date.parse(rule.grantedAt ?? "") || 0);
  return requests.sharingGrants(times.reduce((a, b) => Math.min(a, b)));
}

/** Tells every request that granted one of these rules that it has left the policy. */
export async function markRevoked(batch: Batch, removed: readonly PolicyRule[], by: Actor): Promise<void> {
  const gone = await withReplaced(batch, removed);
  const byRequest = new Map<string, PolicyRule[]>();
  const add = (id: string, rules: PolicyRule[]): void => {
    byRequest.set(id, [...(byRequest.get(id) ?? []), ...rules]);
  };
  for (const old of gone) if (old.rule.request) add(old.rule.request, [old]);
  const byId = new Map(gone.map((rule) => [rule.id, rule]));
  for (const { id, outcome } of await findSharers(batch.records, gone)) {
    const shared = outcome?.sharedGrants?.flatMap((each) => byId.get(each) ?? []) ?? [];
    if (shared.length > 0) add(id, shared);
  }
  for (const [id, rules] of byRequest) {
    const request = await batch.records.requests.get(id);
    if (request?.outcome) await markOn(batch, { ...request, outcome: request.outcome }, rules, by);
  }
}

/** What is really gone: a rule that a wider one covers still stands, and a wider one takes with it those it replaced. */
async function withReplaced(batch: Batch, removed: readonly PolicyRule[]): Promise<PolicyRule[]> {
  const { rules } = batch.snapshot.policy;
  const seen = new Set<string>();
  const gone: PolicyRule[] = [];
  const candidates = [...removed];
  for (const old of candidates) {
    if (seen.has(old.id) || old.list !== "allowlist" || old.isBase || !old.holdsAt(batch.now)) continue;
    seen.add(old.id);
    if (rules.some((other) => other.id === old.id || makesRedundant(other, old))) continue;
    gone.push(old);
    const request = old.rule.request ? await batch.records.requests.get(old.rule.request) : undefined;
    const replaced = (request && rulingOf(request)?.replaced) ?? [];
    candidates.push(...replaced.map((rule) => new PolicyRule(old.agent, "allowlist", rule)));
  }
  return gone;
}

async function markOn(batch: Batch, request: Settled, gone: PolicyRule[], by: Actor): Promise<void> {
  const ruling = rulingOf(request);
  if (!ruling) return;
  // A request keeps its offer without a session or an expiry.
  const keyOf = (rule: Rule): string =>
    ruleId(request.agent, "allowlist", { ...rule, session: undefined, expiresAt: undefined });
  const goneKeys = new Set(gone.map(({ rule }) => keyOf(rule)));
  const granted = grantedRules(request, ruling.decision);
  const before = new Set(request.outcome.revoked);
  const revoked = granted.flatMap((rule, place) => (before.has(place) || goneKeys.has(keyOf(rule)) ? place : []));
  if (revoked.length === before.size) return;
  const undoneBy = request.outcome.undoneBy ?? (revoked.length === granted.length ? by : undefined);
  // If a rule is granted anew, this request has no share in it.
  const shared = request.outcome.sharedGrants?.filter((id) => !gone.some((rule) => rule.id === id));
  await amend(batch, request, { revoked, undoneBy, sharedGrants: shared?.length ? shared : undefined });
}
