import { LISTS } from "../model/rule.js";
import type { Disk } from "../shell/disk.js";
import type { Host } from "../shell/host.js";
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
}

/** A policy document, ready to judge by. It reads no disk until it is asked for rule sets. */
export class Policy {
  /** Every entry, in file order. */
  readonly rules: readonly PolicyRule[];
  private readonly blocks: Map<string, Stated>;
  private resolution?: Resolution;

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
  ruleSets(agent: string, session: string | undefined, disk: Disk): RuleSet[] {
    if (!this.resolution || this.resolution.paths.some((paths) => paths.hasChanged(disk))) {
      this.resolution = resolveAll(this.rules, disk.host);
    }
    const { sets } = this.resolution;
    const owners = [sets.get("*"), sets.get(canonicalAgent(agent))];
    const found = owners.flatMap((own) => [own?.get(undefined), session ? own?.get(session) : undefined]);
    return found.filter((set) => set !== undefined);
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
  return { sets, paths: [allowPaths, stopPaths] };
}

function emptySet(): RuleSet {
  return { allowlist: new AllowRules(), asklist: new StopRules(), denylist: new StopRules() };
}
