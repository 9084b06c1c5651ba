// A policy's rules as they are matched on each machine: filed in sets, with their paths resolved on its disk.
import type { Host } from "../base/host.js";
import type { Disk } from "../paths/disk.js";
import { AllowRules } from "./allow-rules.js";
import { foldRule } from "./path-case.js";
import { differences, type PolicyRule } from "./policy-rule.js";
import { type ResolvedRule, resolveRule } from "./resolved-rule.js";
import { canonicalAgent } from "./rule.js";
import { RulePaths } from "./rule-paths.js";
import { StopRules } from "./stop-rules.js";

/** The rules of one agent that hold for one session, or for all. */
export interface RuleSet {
  allowlist: AllowRules;
  asklist: StopRules;
  denylist: StopRules;
}

/** Each machine has its own copy of the shared rules. Past this many copies, the oldest are made again when needed. */
const MAX_RESOLVED_RULES = 250_000;
/** Each CI run is a machine, so a copy counts for this many rules even if it has none. */
const EMPTY_COPY_SIZE = 50;

/** One machine's rule sets, with their paths as they led when the sets were made. */
class Resolution {
  /** By agent, and then by session. */
  readonly sets = new Map<string, Map<string | undefined, RuleSet>>();
  /** The room that it takes, in rules. */
  size = EMPTY_COPY_SIZE;
  private readonly foldsCase: boolean;
  private readonly allowPaths: RulePaths;
  private readonly stopPaths: RulePaths;
  private readonly allowing = new Map<PolicyRule, ResolvedRule>();

  constructor(
    private rules: readonly PolicyRule[],
    private readonly machine: string | undefined,
    host: Host,
  ) {
    this.foldsCase = host.bsd;
    this.allowPaths = new RulePaths(host, "links");
    this.stopPaths = new RulePaths(host, "all");
    for (const rule of rules) if (rule.holdsOn(machine)) this.add(rule);
  }

  /**
   * Makes it hold these rules instead, if only grants came and only allow rules went. Any other rule would need the disk
   * that the sets were made on.
   */
  update(rules: readonly PolicyRule[]): boolean {
    if (rules === this.rules) return true;
    const changes = differences(this.rules, rules);
    const added = changes.added.filter((rule) => rule.holdsOn(this.machine));
    const removed = changes.removed.filter((rule) => rule.holdsOn(this.machine));
    if (added.some(({ isGrant }) => !isGrant)) return false;
    if ([...added, ...removed].some(({ list }) => list !== "allowlist")) return false;
    for (const rule of removed) this.remove(rule);
    for (const rule of added) this.add(rule);
    this.rules = rules;
    return true;
  }

  hasPathsChanged(disk: Disk): boolean {
    if (disk.host.bsd !== this.foldsCase) return true;
    // Both are looked at, so that another machine is asked about all the paths at once.
    return [this.allowPaths, this.stopPaths].filter((paths) => paths.hasChanged(disk)).length > 0;
  }

  private add(source: PolicyRule): void {
    const set = this.setOf(source);
    const { rule, readable } = resolveRule(source, source.list === "allowlist" ? this.allowPaths : this.stopPaths);
    if (source.list === "allowlist") {
      set.allowlist.add(rule);
      this.allowing.set(source, rule);
    } else set[source.list].add(this.foldsCase ? foldRule(rule) : rule, readable);
    this.size++;
  }

  private remove(source: PolicyRule): void {
    const rule = this.allowing.get(source);
    if (rule) this.setOf(source).allowlist.remove(rule);
    this.allowing.delete(source);
    this.size--;
  }

  private setOf(source: PolicyRule): RuleSet {
    const agent = canonicalAgent(source.agent);
    const sessions = this.sets.get(agent) ?? new Map<string | undefined, RuleSet>();
    const set = sessions.get(source.rule.session) ?? emptySet();
    this.sets.set(agent, sessions.set(source.rule.session, set));
    return set;
  }
}

/** Shared by a policy and its edits, so that one more grant does not file all the other rules again. */
export class Resolutions {
  /** The oldest first. */
  private readonly byMachine = new Map<string | undefined, Resolution>();

  /** The sets are good until the next call, which may change them. */
  setsFor(rules: readonly PolicyRule[], machine: string | undefined, disk: Disk): Resolution["sets"] {
    const known = this.byMachine.get(machine);
    // A verdict that rests on a guess is thrown away, so it is not worth a new resolution, nor may it leave one behind.
    if (known?.update(rules) && (!known.hasPathsChanged(disk) || disk.host.hasGuessed?.())) return known.sets;
    const resolution = new Resolution(rules, machine, disk.host);
    if (!disk.host.hasGuessed?.()) this.keep(machine, resolution);
    return resolution.sets;
  }

  private keep(machine: string | undefined, resolution: Resolution): void {
    this.byMachine.delete(machine);
    let total = [...this.byMachine.values()].reduce((sum, { size }) => sum + size, resolution.size);
    for (const [oldest, { size }] of this.byMachine) {
      if (total <= MAX_RESOLVED_RULES) break;
      this.byMachine.delete(oldest);
      total -= size;
    }
    this.byMachine.set(machine, resolution);
  }
}

function emptySet(): RuleSet {
  return { allowlist: new AllowRules(), asklist: new StopRules(), denylist: new StopRules() };
}
