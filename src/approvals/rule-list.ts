import { maskText } from "../base/secrets.js";
import type { Records } from "../ledger/ledger.js";
import type { RuleUse } from "../ledger/rules.js";
import { isUnder, type Machine, type MachineFilter } from "../model/machine.js";
import { type Phrase, phraseText } from "../model/phrase.js";
import type { ListName } from "../model/rule.js";
import type { Policy } from "../policy/policy.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import { ruleSubject } from "./rule-changes.js";

/** A rule as the CLI, the console and the chats list it. Times are ISO 8601. */
export interface ListedRule {
  id: string;
  agent: string;
  list: ListName;
  text: string;
  /** The same words, with those that came from a command or a file marked. */
  parts: Phrase;
  /** The base policy's file, if the rule is there. It cannot then be removed. */
  base?: string;
  /** The glob on the machines that it is for, and the owner if it names just one. */
  machine?: string;
  owner?: string;
  session?: string;
  /** The name of the cron job whose session that is. */
  job?: string;
  expiresAt?: string;
  lapsed: boolean;
  reason?: string;
  grantedBy?: string;
  grantedAt?: string;
  request?: string;
  uses: number;
  lastUsedAt?: string;
}

/** What the ledger knows about rules. */
export interface RuleFacts {
  uses: ReadonlyMap<string, RuleUse>;
  machines: readonly Machine[];
}

export async function readRuleFacts({ rules, machines }: Records): Promise<RuleFacts> {
  return { uses: await rules.uses(), machines: await machines.list() };
}

/** With a filter, the rules that hold on that machine or on one of that owner's. Those for every machine are among them. */
export function listRules(
  policy: Policy,
  { uses, machines }: RuleFacts,
  now: number,
  filter: MachineFilter = {},
): ListedRule[] {
  const owners = new Map(machines.map(({ name, owner }) => [name, owner]));
  const named = filter.machine ? [filter.machine] : [...owners.keys()];
  const chosen = named.filter((name) => !filter.owner || owners.get(name) === filter.owner);
  const passes = (rule: PolicyRule): boolean =>
    !(filter.machine || filter.owner) || chosen.some((name) => rule.holdsOn(name) || isUnder(rule.rule.machine, name));
  return policy.rules.filter(passes).map(({ id, agent, list, rule, isBase }) => {
    const { session, job, expiresAt, reason, grantedBy, grantedAt, request } = rule;
    const use = uses.get(id);
    const parts = masked(ruleSubject(rule, list));
    return {
      id,
      agent,
      list,
      text: phraseText(parts),
      parts,
      session,
      job: session && job,
      expiresAt,
      reason,
      grantedBy,
      grantedAt,
      request,
      base: isBase ? policy.base?.file : undefined,
      machine: rule.machine,
      owner: rule.machine && owners.get(rule.machine),
      lapsed: expiresAt !== undefined && Date.parse(expiresAt) <= now,
      uses: use?.uses ?? 0,
      lastUsedAt: use && new Date(use.last_used_at).toISOString(),
    };
  });
}

/** A secret may show only across parts, so the words are masked as one text, and are one part if that changes them. */
function masked(words: Phrase): Phrase {
  const text = phraseText(words);
  const safe = maskText(text);
  return safe === text ? words : [{ text: safe }];
}
