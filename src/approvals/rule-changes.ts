import { maskText } from "../base/secrets.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { Records } from "../ledger/ledger.js";
import { type MachineFilter, machineNamed } from "../model/machine.js";
import { type Phrase, phrase, phraseText } from "../model/phrase.js";
import type { ListName, Rule } from "../model/rule.js";
import { describeRule, describeSide } from "../policy/describe.js";
import { BASE_PREFIX, type PolicyRule, type RuleChanges } from "../policy/policy-rule.js";
import { parseRule } from "../policy/rule.js";
import type { PolicyDocument } from "../policy/schema.js";
import type { Snapshot } from "../store/store.js";

export const VERB: Record<ListName, string> = { allowlist: "allow", asklist: "ask", denylist: "deny" };

/** What a rule matches, for a reader who has no card beside it. */
export function ruleSubject(rule: Rule, list: ListName): Phrase {
  const parsed = parseRule(rule, list);
  if (parsed.kind !== "command" || !parsed.preview) return describeRule(rule, list);
  return phrase`the exact command ${parsed.preview}${parsed.cwd ? phrase` in ${parsed.cwd}` : []}${describeSide(rule)}`;
}

export function ruleText(rule: Rule, list: ListName): string {
  const machine = rule.machine ? `, on machine ${rule.machine}` : "";
  const session = rule.session ? `, in session ${rule.session}` : "";
  const until = rule.expiresAt ? `, until ${rule.expiresAt}` : "";
  return maskText(`${VERB[list]} ${phraseText(ruleSubject(rule, list))}${machine}${session}${until}`);
}

interface PolicySetting {
  id: string;
  agent: string;
  text: string;
}

/** Each setting that the policy or its base spells out, with an id that changes with its value. */
export function settingsOf({ document, policy }: Snapshot): PolicySetting[] {
  const ofBase = settingsIn(policy.base?.document ?? {});
  const marked = ofBase.map(({ id, agent, text }) => ({ id: BASE_PREFIX + id, agent, text: `base ${text}` }));
  return [...marked, ...settingsIn(document)];
}

function settingsIn(document: PolicyDocument): PolicySetting[] {
  const blocks = [["*", "default", document.defaults ?? {}] as const];
  const agents = Object.entries(document.agents ?? {}).map(([agent, block]) => [agent, "setting", block] as const);
  return [...blocks, ...agents].flatMap(([agent, kind, { security, ask, askFallback, autonomous, observe }]) =>
    Object.entries({ security, ask, askFallback, "autonomous.ask": autonomous?.ask, observe })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ({ id: `${agent} ${kind} ${key} ${value}`, agent, text: `${kind} ${key}: ${value}` })),
  );
}

const isOfBase = (id: string): boolean => id.startsWith(BASE_PREFIX);
const editorOf = (id: string): string => `an edit of the ${isOfBase(id) ? "base policy" : "policy"}`;

/** Audits how the policy differs from what the ledger last saw. Read `snapshot` inside the transaction. */
export async function auditRuleChanges(records: Records, snapshot: Snapshot, at: number): Promise<void> {
  await auditAgainst(records, await records.rules.knownIds(), [settingsOf(snapshot), snapshot.policy.rules], at);
}

/** The same for a process that has not read the base, and leaves that to the daemon. */
export async function auditOwnRuleChanges(records: Records, snapshot: Snapshot, at: number): Promise<void> {
  const known = (await records.rules.knownIds()).filter((id) => !isOfBase(id));
  await auditAgainst(records, known, [settingsOf(snapshot), snapshot.policy.rules], at);
}

/** The same for a ledger that was in step with the policy before these changes. */
export async function auditEdit(records: Records, { added, removed }: RuleChanges, at: number): Promise<void> {
  const known = await records.rules.knownAmong([...added, ...removed].map(({ id }) => id));
  await auditAgainst(records, known, [[], added], at);
}

async function auditAgainst(
  records: Records,
  knownIds: readonly string[],
  [settings, rules]: [readonly PolicySetting[], readonly PolicyRule[]],
  at: number,
): Promise<void> {
  const known = new Set(knownIds);
  const current = new Set([...settings, ...rules].map(({ id }) => id));
  const newSettings = settings.filter(({ id }) => !known.has(id));
  const newRules = rules.filter(({ id }) => !known.has(id));
  const added = firstOfEachId([
    ...newSettings.map((setting) => ({ ...setting, rule: {} as Rule })),
    ...newRules.map(({ id, agent, rule, list }) => ({ id, agent, rule, text: `rule ${id}: ${ruleText(rule, list)}` })),
  ]);
  const removed = await records.rules.forget([...known].filter((id) => !current.has(id)));
  await records.rules.remember(
    added.map(({ id, agent, text, rule }) => ({
      id,
      agent,
      text,
      expires_at: rule.expiresAt ? Date.parse(rule.expiresAt) : null,
      machine: rule.machine ?? null,
      remover: null,
    })),
  );
  const owners = new Map((await records.machines.list()).map(({ name, owner }) => [name, owner]));
  const whose = (name: string | null | undefined): MachineFilter => {
    const machine = machineNamed(name ?? undefined);
    return machine ? { machine, owner: owners.get(machine) } : {};
  };
  await records.audit.add([
    ...removed.map(({ id, agent, machine, text, remover, expires_at }): AuditEntry => {
      const lapsed = remover === null && expires_at !== null && expires_at <= at;
      const who = remover ?? (lapsed ? undefined : editorOf(id));
      return { at, event: "rule", outcome: lapsed ? "expired" : "removed", ...whose(machine), agent, who, why: text };
    }),
    ...added.map(({ id, agent, text, rule }): AuditEntry => {
      return {
        at,
        event: "rule",
        outcome: "added",
        ...whose(rule.machine),
        agent,
        who: (!isOfBase(id) && rule.grantedBy) || editorOf(id),
        why: text,
        request: rule.request,
      };
    }),
  ]);
}

/** A file can hold the same rule twice. */
function firstOfEachId<T extends { id: string }>(items: T[]): T[] {
  const byId = new Map<string, T>();
  for (const item of items) if (!byId.has(item.id)) byId.set(item.id, item);
  return [...byId.values()];
}
