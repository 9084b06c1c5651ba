import type { Disk } from "../shell/disk.js";
import type { Host } from "../shell/host.js";
import { AllowRules } from "./allow-rules.js";
import { CompiledRule, type ListedRule } from "./compiled-rule.js";
import { canonicalAgent, toRule } from "./rule.js";
import { RulePaths } from "./rule-paths.js";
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
  /** Their paths lead where they lead on this disk now. */
  ruleSets(agent: string, session: string | undefined, disk: Disk): RuleSet[];
}

interface Index {
  compiled: CompiledRule[];
  /** By agent, and then by session. */
  sets: Map<string, Map<string | undefined, RuleSet>>;
  paths: RulePaths[];
}

function indexRules(document: PolicyDocument, host: Host): Index {
  const [allowPaths, stopPaths] = [new RulePaths(host, "links"), new RulePaths(host, "all")];
  const compiled: CompiledRule[] = [];
  const sets: Index["sets"] = new Map();
  for (const [agent, block] of Object.entries(document.agents ?? {})) {
    const sessions = sets.get(canonicalAgent(agent)) ?? new Map<string | undefined, RuleSet>();
    sets.set(canonicalAgent(agent), sessions);
    for (const list of LISTS) {
      for (const [index, entry] of (block[list] ?? []).entries()) {
        const rule = toRule(entry, list);
        const one = new CompiledRule(agent, list, index, rule, list === "allowlist" ? allowPaths : stopPaths);
        compiled.push(one);
        if (isForeign(rule, list)) continue;
        const set = sessions.get(rule.session) ?? emptySet();
        sessions.set(rule.session, set);
        set[list].add(one);
      }
    }
  }
  return { compiled, sets, paths: [allowPaths, stopPaths] };
}

export function compilePolicy(document: PolicyDocument, host: Host): Policy {
  const blocks = new Map(Object.entries(document.agents ?? {}));
  let index = indexRules(document, host);
  let listed: ListedRule[] | undefined;
  return {
    // Ids are hashes, and most policies are replaced before anyone lists them.
    get rules(): ListedRule[] {
      listed ??= index.compiled.map((rule) => rule.listed());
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
    ruleSets(agent: string, session: string | undefined, disk: Disk): RuleSet[] {
      if (index.paths.some((paths) => paths.hasChanged(disk))) index = indexRules(document, disk.host);
      const owners = [index.sets.get("*"), index.sets.get(canonicalAgent(agent))];
      const found = owners.flatMap((own) => [own?.get(undefined), session ? own?.get(session) : undefined]);
      return found.filter((set) => set !== undefined);
    },
  };
}

function emptySet(): RuleSet {
  return { allowlist: new AllowRules(), asklist: new StopRules(), denylist: new StopRules() };
}
