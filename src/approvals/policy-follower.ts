import { coverKey } from "../judge/evaluate.js";
import { decisionBehind } from "../model/decision.js";
import { fromSignature } from "../model/request.js";
import type { Policy } from "../policy/policy.js";
import type { Snapshot } from "../store/store.js";
import type { Batch } from "./batch.js";
import { statusByPolicy } from "./judge.js";
import { auditRuleChanges, settingsOf } from "./rule-changes.js";
import { markUndone, settle } from "./settle.js";
import { TimeSlice } from "./time-slice.js";

/** Brings the ledger into step with the policy, whoever changed it. */
export class PolicyFollower {
  private followed: Snapshot | undefined;
  /** Pending requests that a change may have allowed or denied. */
  private readonly suspects = new Set<string>();

  isBehind(snapshot: Snapshot): boolean {
    return snapshot !== this.followed;
  }

  get hasSuspects(): boolean {
    return this.suspects.size > 0;
  }

  async follow(batch: Batch): Promise<void> {
    const { snapshot, records } = batch;
    if (!this.isBehind(snapshot)) return;
    await auditRuleChanges(records, snapshot, batch.now);
    const before = new Set(this.followed?.policy.rules.map(({ id }) => id));
    const added = snapshot.policy.rules.filter(({ id, list }) => list === "allowlist" && !before.has(id));
    await settleNamed(batch, added);
    await markRevoked(batch, this.followed?.policy.rules ?? []);

    const needs = added.map(({ agent, rule }) => ({ agent, key: coverKey(rule) }));
    if (!this.followed || mayAffectAny(this.followed, snapshot) || needs.some(({ key }) => key === undefined)) {
      for (const { id } of await records.requests.pending()) this.suspects.add(id);
    } else {
      for (const { agent, key = "" } of needs) {
        const forAll = agent === "*" || agent === "default";
        for (const id of await records.requests.needing(key, forAll ? undefined : agent)) this.suspects.add(id);
      }
    }
    batch.onCommit.push(() => {
      this.followed = snapshot;
    });
  }

  /** Settles pending requests that the policy now allows or denies. What one slice leaves waits for the next batch. */
  async settleJudged(batch: Batch): Promise<void> {
    const slice = new TimeSlice();
    const ids: string[] = [];
    for (const id of this.suspects) {
      ids.push(id);
      await settleIfJudged(batch, id);
      if (slice.isOver) break;
    }
    batch.onCommit.push(() => {
      for (const id of ids) this.suspects.delete(id);
    });
  }
}

async function settleIfJudged(batch: Batch, id: string): Promise<void> {
  const request = await batch.records.requests.get(id);
  if (request?.status !== "pending" || request.expiresAt <= batch.now) return;
  const judgement = await batch.judgeAgain(request);
  const status = statusByPolicy(batch.snapshot, request, judgement);
  if (status) await settle(batch, request, status, { kind: "rule", why: judgement.why });
}

/** A grant is saved before its decision is recorded, so one that names a pending request is a decision cut short. */
async function settleNamed(batch: Batch, added: Policy["rules"]): Promise<void> {
  const named = added.flatMap(({ rule }) => rule.request ?? []);
  for (const request of await batch.records.requests.pendingAmong([...new Set(named)])) {
    const grants = added.filter(({ rule }) => rule.request === request.id);
    const { rule = {} } = grants[0] ?? {};
    const cause = {
      by: fromSignature(rule.grantedBy),
      decision: decisionBehind(rule, request),
      grants: grants.map(({ id }) => id),
    };
    await settle(batch, request, "allowed", { kind: "approver", ...cause });
  }
}

async function markRevoked(batch: Batch, before: Policy["rules"]): Promise<void> {
  const standing = new Set(batch.snapshot.policy.rules.map(({ rule }) => rule.request));
  for (const { rule } of before) {
    const lapsed = rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= batch.now;
    if (!rule.request || lapsed || standing.has(rule.request)) continue;
    await markUndone(batch, rule.request, { name: "a change to the policy file", via: "file" });
  }
}

/** Whether the change can affect requests that no new grant points to. */
function mayAffectAny(before: Snapshot, after: Snapshot): boolean {
  // Nothing could be judged while the file was unreadable.
  if (before.unreadable) return true;
  const limits = ({ document, policy }: Snapshot): string =>
    [...settingsOf(document), ...policy.rules.filter(({ list }) => list !== "allowlist")].map(({ id }) => id).join();
  return limits(before) !== limits(after);
}
