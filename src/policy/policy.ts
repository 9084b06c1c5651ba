import type { Host } from "../base/host.js";
import type { Subject } from "../model/assessment.js";
import { LISTS } from "../model/rule.js";
import type { Disk } from "../shell/disk.js";
import { AllowRules } from "./allow-rules.js";
import { PolicyRule } from "./policy-rule.js";
import { resolveRule } from "./resolved-rule.js";
import { canonicalAgent, toRule } from "./rule.js";
import { RulePaths } from "./rule-paths.js";
import type { PolicyDocument } from "./schema.js";
import { StopRules } from "./stop-rules.js";

type Stated = NonNullable<PolicyDocument["defaults"]>;

export interface Settings {
  security: NonNullable<Stated["security"]>;
  ask: NonNullable<Stated["ask"]>;
  autonomous?: Stated["autonomous"];
}

/** The rules of one agent that hold for one session, or for all. */
export interface RuleSet {
  allowlist: AllowRules;
  asklist: StopRules;
  denylist: StopRules;
}

/** Rule sets by agent and then by session, with their paths as they led when the sets were made. */
interface Resolution {
  sets: Map<string, Map<string | undefined, RuleSet>>;
  paths: RulePaths[];
  /** How many rules it holds. */
  size: number;
}

/** Each machine has its own copy of the shared rules. Past this many copies, the oldest are made again when needed. */
const MAX_RESOLVED_RULES = 250_000;

/** A policy document, ready to judge by. It reads no disk until it is asked for rule sets. */
export class Policy {
  /** Every entry, in file order. */
  readonly rules: readonly PolicyRule[];
  private readonly blocks: Map<string, Stated>;
  /** By machine, the oldest first. */
  private readonly resolutions = new Map<string | undefined, Resolution>();

  constructor(private readonly document: PolicyDocument) {
    const blocks = Object.entries(document.agents ?? {});
    this.blocks = new Map(blocks);
    this.rules = blocks.flatMap(([agent, block]) =>
      LISTS.flatMap((list) =>
        (block[list] ?? []).map((entry, index) => new PolicyRule(agent, list, index, toRule(entry, list))),
      ),
    );
  }

  settings(agent: string): Settings {
    const own = canonicalAgent(agent) === "main" ? ["main", "default"] : [agent];
    const layers = [...[...own, "*"].map((key) => this.blocks.get(key)), this.document.defaults];
    const first = <Key extends keyof Stated>(key: Key): Stated[Key] => layers.find((layer) => layer?.[key])?.[key];
    return {
      security: first("security") ?? "allowlist",
      ask: first("ask") ?? "on-miss",
      autonomous: first("autonomous"),
    };
  }

  /** The rules that hold for a request. Their paths lead where they lead on this disk now. */
  ruleSets({ machine, agent, session }: Pick<Subject, "machine" | "agent" | "session">, disk: Disk): RuleSet[] {
    const { sets } = this.resolutionFor(machine, disk);
    const owners = [sets.get("*"), sets.get(canonicalAgent(agent))];
    const found = owners.flatMap((own) => [own?.get(undefined), session ? own?.get(session) : undefined]);
    return found.filter((set) => set !== undefined);
  }

  private resolutionFor(machine: string | undefined, disk: Disk): Resolution {
    const known = this.resolutions.get(machine);
    const changes = known?.paths.filter((paths) => paths.hasChanged(disk));
    // A verdict that rests on a guess is thrown away, so it is not worth a new resolution, nor may it leave one behind.
    if (known && (changes?.length === 0 || disk.host.hasGuessed?.())) return known;
    const own = this.rules.filter((rule) => rule.holdsOn(machine));
    const resolution = resolveAll(own, disk.host);
    if (!disk.host.hasGuessed?.()) this.keep(machine, resolution);
    return resolution;
  }

  private keep(machine: string | undefined, resolution: Resolution): void {
    this.resolutions.delete(machine);
    let total = [...this.resolutions.values()].reduce((sum, { size }) => sum + size, resolution.size);
    for (const [oldest, { size }] of this.resolutions) {
      if (total <= MAX_RESOLVED_RULES) break;
      this.resolutions.delete(oldest);
      total -= size;
    }
    this.resolutions.set(machine, resolution);
  }
}

function resolveAll(rules: readonly PolicyRule[], host: Host): Resolution {
  const [allowPaths, stopPaths] = [new RulePaths(host, "links"), new RulePaths(host, "all")];
  const sets: Resolution["sets"] = new Map();
  for (const source of rules) {
    const agent = canonicalAgent(source.agent);
    const sessions = sets.get(agent) ?? new Map<string | undefined, RuleSet>();
    const set = sessions.get(source.rule.session) ?? emptySet();
    sets.set(agent, sessions.set(source.rule.session, set));
    const { rule, readable } = resolveRule(source, source.list === "allowlist" ? allowPaths : stopPaths);
    if (source.list === "allowlist") set.allowlist.add(rule);
    else set[source.list].add(rule, readable);
  }
  return { sets, paths: [allowPaths, stopPaths], size: rules.length };
}

function emptySet(): RuleSet {
  return { allowlist: new AllowRules(), asklist: new StopRules(), denylist: new StopRules() };
}
