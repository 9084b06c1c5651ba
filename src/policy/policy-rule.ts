import { nameOfMachine } from "../model/machine.js";
import type { Entry, ListName, Rule } from "../model/rule.js";
import { namesMachine } from "../paths/glob.js";
import { type ParsedRule, parseRule, ruleId, toRule } from "./rule.js";

/** Begins the id of all that is in the base, so that a copy in the writable policy is another rule. */
export const BASE_PREFIX = "base-";

/** One entry of the policy. */
export class PolicyRule {
  readonly id: string;
  readonly rule: Rule;
  readonly parsed: ParsedRule;
  /** Whether it is in the base, and so cannot be taken out. */
  readonly isBase: boolean;
  private readonly expiresAt: number;

  /** `agent` is the key under `agents`, and `entry` the rule as the file has it. */
  constructor(
    readonly agent: string,
    readonly list: ListName,
    readonly entry: Entry,
    { isBase = false } = {},
  ) {
    const rule = toRule(entry, list);
    this.rule = rule;
    this.isBase = isBase;
    this.id = (isBase ? BASE_PREFIX : "") + ruleId(agent, list, rule);
    this.parsed = parseRule(rule, list);
    this.expiresAt = rule.expiresAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(rule.expiresAt);
  }

  /** Whether a decision made it. Its paths are then real already. */
  get isGrant(): boolean {
    return this.rule.request !== undefined;
  }

  holdsOn(machine?: string): boolean {
    return this.rule.machine === undefined || namesMachine(this.rule.machine, nameOfMachine(machine));
  }

  holdsAt(now: number): boolean {
    return now < this.expiresAt;
  }
}

export function rulesOfList(agent: string, list: ListName, entries: readonly Entry[] = []): PolicyRule[] {
  return entries.map((entry) => new PolicyRule(agent, list, entry));
}

export interface RuleChanges {
  added: PolicyRule[];
  removed: PolicyRule[];
}

/** The objects that only one of the two holds. An edit leaves most in place, so the equal ends are skipped first. */
export function differences(before: readonly PolicyRule[], after: readonly PolicyRule[]): RuleChanges {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  const removed = new Set(before.slice(head, before.length - tail));
  const added: PolicyRule[] = [];
  for (const rule of after.slice(head, after.length - tail)) {
    if (removed.has(rule)) removed.delete(rule);
    else added.push(rule);
  }
  return { added, removed: [...removed] };
}
