// Taking rules back: one by one, or all that a decision granted.

import { type Actor, signature } from "../model/actor.js";
import { rulingOf, undoableGrants } from "../model/decision.js";
import type { Request, Undone } from "../model/request.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import type { Addition } from "../store/edit.js";
import type { Services } from "./batch.js";
import type { QueueJob } from "./queue.js";
import { isSettled } from "./settle.js";
import { amend, findSharers, markRevoked } from "./standing-grants.js";

/** These jobs run one to a batch, or an Undo could keep a rule for a decision that is being taken back beside it. */
const ONE_AT_A_TIME = "taking rules back";

/** Resolves with the ids that were there. */
export function revokeJob({ store }: Pick<Services, "store">, ids: readonly string[], by: Actor): QueueJob<string[]> {
  let rules: PolicyRule[] = [];
  return {
    about: ONE_AT_A_TIME,
    async edit() {
      rules = store.current().policy.rules.filter(({ id }) => ids.includes(id));
      return { remove: ids };
    },
    async run(batch, { edited }) {
      const removed = ids.filter((id) => edited.removed.includes(id));
      await batch.records.rules.nameRemover(removed, signature(by));
      await markRevoked(batch, rules, by);
      return removed;
    },
  };
}

/**
 * Revokes what a request's decision granted, and puts back the narrower grants that this replaced. A rule that another
 * decision granted too passes to that one. A rule that another request has since granted anew is not its own.
 */
export function undoJob(
  { ledger, store }: Pick<Services, "ledger" | "store">,
  id: string,
  by: Actor,
): QueueJob<Undone> {
  let own: PolicyRule[] = [];
  let kept: string[] = [];
  return {
    about: ONE_AT_A_TIME,
    async edit() {
      const request = await ledger.read.requests.get(id);
      if (!request) return undefined;
      const granted = new Set(undoableGrants(request));
      const standing = store.current().policy.rules.filter((rule) => granted.has(rule.id));
      own = standing.filter(({ rule }) => rule.request === id);
      const sharers = (await findSharers(ledger.read, own)).filter((other) => other.id !== id);
      const passed = own.flatMap((rule) => passOn(rule, sharers) ?? []);
      const isKept = (rule: PolicyRule): boolean =>
        own.includes(rule) ? passOn(rule, sharers) !== undefined : !!request.outcome?.sharedGrants?.includes(rule.id);
      kept = standing.filter(isKept).map((rule) => rule.id);
      if (own.length === 0) return undefined;
      const replaced = rulingOf(request)?.replaced ?? [];
      const restored = replaced.map((entry): Addition => ({ agent: request.agent, list: "allowlist", entry }));
      return { remove: own.map((rule) => rule.id), add: [...passed, ...restored] };
    },
    async run(batch, { edited }) {
      const revoked = own
        .map((rule) => rule.id)
        .filter((each) => edited.removed.includes(each) && !kept.includes(each));
      const request = await batch.records.requests.get(id);
      if (!request || !isSettled(request) || revoked.length + kept.length === 0) return { revoked: [], kept: [] };
      await batch.records.rules.nameRemover(revoked, signature(by));
      const sharedGrants = kept.length > 0 ? kept : undefined;
      await amend(batch, request, { undoneBy: by, sharedGrants });
      await markRevoked(batch, own, by);
      return { revoked, kept };
    },
  };
}

/** The same rule in the name of another decision that granted it and still stands, if there is one. */
function passOn({ id, agent, list, rule }: PolicyRule, sharers: Request[]): Addition | undefined {
  const sharer = sharers.find(({ outcome }) => !outcome?.undoneBy && outcome?.sharedGrants?.includes(id));
  const ruling = sharer && rulingOf(sharer);
  if (!ruling) return undefined;
  // The time of the grant stays, since those who share the rule are found by it.
  return { agent, list, entry: { ...rule, request: sharer.id, grantedBy: signature(ruling.by) } };
}
