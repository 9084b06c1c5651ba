import { maskText } from "../base/secrets.js";
import type { RuleUse } from "../ledger/rules.js";
import type { ListName } from "../model/rule.js";
import type { Policy } from "../policy/policy.js";
import { ruleSubject } from "./rule-changes.js";

/** A rule as the CLI, the console and the chats list it. Times are ISO 8601. */
export interface ListedRule {
  id: string;
  agent: string;
  list: ListName;
  text: string;
  /** The base policy's file, if the rule is there. It cannot then be removed. */
  base?: string;
  session?: string;
  expiresAt?: string;
  lapsed: boolean;
  reason?: string;
  grantedBy?: string;
  grantedAt?: string;
  request?: string;
  uses: number;
  lastUsedAt?: string;
}

export function listRules(policy: Policy, uses: ReadonlyMap<string, RuleUse>, now: number): ListedRule[] {
  return policy.rules.map(({ id, agent, list, rule, isBase }) => {
    const { session, expiresAt, reason, grantedBy, grantedAt, request } = rule;
    const use = uses.get(id);
    return {
      ...{ id, agent, list, text: maskText(ruleSubject(rule, list)) },
      ...{ session, expiresAt, reason, grantedBy, grantedAt, request },
      base: isBase ? policy.base?.file : undefined,
      lapsed: expiresAt !== undefined && Date.parse(expiresAt) <= now,
      uses: use?.uses ?? 0,
      lastUsedAt: use && new Date(use.last_used_at).toISOString(),
    };
  });
}
