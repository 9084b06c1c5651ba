import { LOCAL_MACHINE } from "../model/machine.js";
import type { ListName, Rule } from "../model/rule.js";
import { Budget } from "../shell/budget.js";
import { matchGlob } from "../shell/glob.js";
import { type ParsedRule, parseRule, ruleId } from "./rule.js";

/** One entry of the policy, with its place in the file. */
export class PolicyRule {
  readonly id: string;
  readonly parsed: ParsedRule;
  private readonly expiresAt: number;

  /** `agent` is the key under `agents`, and `index` the position in that list. */
  constructor(
    readonly agent: string,
    readonly list: ListName,
    readonly index: number,
    readonly rule: Rule,
  ) {
    this.id = ruleId(agent, list, rule);
    this.parsed = parseRule(rule, list);
    this.expiresAt = rule.expiresAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(rule.expiresAt);
  }

  /** Whether a decision made it. Its paths are then real already. */
  get isGrant(): boolean {
    return this.rule.request !== undefined;
  }

  holdsOn(machine = LOCAL_MACHINE): boolean {
    return this.rule.machine === undefined || matchGlob(this.rule.machine, machine, true, new Budget());
  }

  holdsAt(now: number): boolean {
    return now < this.expiresAt;
  }
}
