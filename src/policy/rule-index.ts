import type { Budget } from "../paths/budget.js";
import type { Projects } from "../paths/projects.js";
import type { PolicyRule } from "./policy-rule.js";

/** What matching needs besides the rule and the command. */
export interface MatchContext {
  now: number;
  budget: Budget;
  projects: Projects;
  /** Rules that a decision made do not count. */
  withoutGrants?: boolean;
  /** No other rules count. */
  among?: Pick<ReadonlySet<PolicyRule>, "has">;
}

/** A rule, with whatever was worked out to match it. */
export interface Indexed {
  source: PolicyRule;
}

/** The first of the rules that has not lapsed and passes the test. */
export function firstMatch<T extends Indexed>(
  rules: readonly T[],
  { now, budget, withoutGrants, among }: MatchContext,
  test: (rule: T) => boolean,
): T | undefined {
  return rules.find((rule) => {
    budget.spend(0.1);
    if (among && !among.has(rule.source)) return false;
    return rule.source.holdsAt(now) && !(withoutGrants && rule.source.isGrant) && test(rule);
  });
}

/** Rules filed under keys, so that a verdict looks only at those which could match. */
export class RuleIndex<T extends Indexed> {
  private rules?: Map<string, T[]>;

  get isEmpty(): boolean {
    return !this.rules?.size;
  }

  add(key: string, rule: T): void {
    this.rules ??= new Map();
    const others = this.rules.get(key);
    if (others) others.push(rule);
    else this.rules.set(key, [rule]);
  }

  remove(key: string, rule: T): void {
    const others = this.get(key).filter((other) => other !== rule);
    if (others.length > 0) this.rules?.set(key, others);
    else this.rules?.delete(key);
  }

  get(key: string): readonly T[] {
    return this.rules?.get(key) ?? [];
  }

  find(keys: Iterable<string>, context: MatchContext, test: (rule: T) => boolean = () => true): T | undefined {
    for (const key of this.rules ? keys : []) {
      const found = firstMatch(this.get(key), context, test);
      if (found) return found;
    }
    return undefined;
  }
}
