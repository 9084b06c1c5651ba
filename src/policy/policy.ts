import { Budget } from "../shell/budget.js";
import { Disk } from "../shell/disk.js";
import type { Host } from "../shell/host.js";
import { AllowRules } from "./allow-rules.js";
import { CompiledRule, type ListedRule } from "./compiled-rule.js";
import { canonicalAgent, toRule } from "./rule.js";
import { isForeign, LISTS, type PolicyDocument } from "./schema.js";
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

export interface Policy {
  /** Every entry, in file order. */
  readonly rules: readonly ListedRule[];
  settings(agent: string): Settings;
  ruleSets(agent: string, session: string | undefined): RuleSet[];
}

export function compilePolicy(document: PolicyDocument, host: Host): Policy {
  const disk = new Disk(host, new Budget(Number.POSITIVE_INFINITY));
  const blocks = new Map(Object.entries(document.agents ?? {}));
  const compiled: CompiledRule[] = [];
  const sets = new Map<string, Map<string | undefined, RuleSet>>();
  for (const [agent, block] of blocks) {
    const sessions = sets.get(canonicalAgent(agent)) ?? new Map<string | undefined, RuleSet>();
    sets.set(canonicalAgent(agent), sessions);
    for (const list of LISTS) {
      for (const [index, entry] of (block[list] ?? []).entries()) {
        const rule = toRule(entry, list);
        const one = new CompiledRule(agent, list, index, rule, disk);
        compiled.push(one);
        if (isForeign(rule, list)) continue;
        const set = sessions.get(rule.session) ?? emptySet();
        sessions.set(rule.session, set);
        set[list].add(one);
      }
    }
  }
  let listed: ListedRule[] | undefined;
  return {
    // Ids are hashes, and most policies are replaced before anyone lists them.
    get rules(): ListedRule[] {
      listed ??= compiled.map((rule) => rule.listed());
      return listed;
    },
    settings(name: string): Settings {
      const own = canonicalAgent(name) === "main" ? ["main", "default"] : [name];
      const layers: (Stated | undefined)[] = [...[...own, "*"].map((key) => blocks.get(key)), document.defaults];
      const first = <Key extends keyof Stated>(key: Key): Stated[Key] => layers.find((layer) => layer?.[key])?.[key];
      return {
        security: first("security") ?? "allowlist",
        ask: first("ask") ?? "on-miss",
        autonomous: first("autonomous"),
      };
    },
    ruleSets(agent: string, session: string | undefined): RuleSet[] {
      const owners = [sets.get("*"), sets.get(canonicalAgent(agent))];
      const found = owners.flatMap((own) => [own?.get(undefined), session ? own?.get(session) : undefined]);
      return found.filter((set) => set !== undefined);
    },
  };
}

function emptySet(): RuleSet {
  return { allowlist: new AllowRules(), asklist: new StopRules(), denylist: new StopRules() };
}
