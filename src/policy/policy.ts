import type { Subject } from "../model/assessment.js";
import { LISTS } from "../model/rule.js";
import type { Disk } from "../paths/disk.js";
import { differences, PolicyRule, type RuleChanges, rulesOfList } from "./policy-rule.js";
import { Resolutions, type RuleSet } from "./resolutions.js";
import { canonicalAgent } from "./rule.js";
import type { PolicyDocument } from "./schema.js";

type Stated = NonNullable<PolicyDocument["defaults"]>;

export interface Settings {
  security: NonNullable<Stated["security"]>;
  ask: NonNullable<Stated["ask"]>;
  autonomous?: Stated["autonomous"];
  observe?: boolean;
}

/** The policy that `policy.base` names, which sayso never writes. */
export interface Base {
  file: string;
  document: PolicyDocument;
  rules: readonly PolicyRule[];
}

export function toBase(file: string, document: PolicyDocument): Base {
  const rules = rulesOf(document).map(({ agent, list, entry }) => new PolicyRule(agent, list, entry, { isBase: true }));
  return { file, document, rules };
}

/** A policy document, ready to judge by. It reads no disk until it is asked for rule sets. */
export class Policy {
  /** Every entry, in file order. Those of the base come first. */
  readonly rules: readonly PolicyRule[];
  readonly base: Base | undefined;
  private readonly resolutions: Resolutions;

  /** `parts` are for what has been worked out already. */
  constructor(
    private readonly document: PolicyDocument,
    parts: { rules?: readonly PolicyRule[]; base?: Base; resolutions?: Resolutions } = {},
  ) {
    this.rules = parts.rules ?? rulesOf(document);
    this.base = parts.base;
    this.resolutions = parts.resolutions ?? new Resolutions();
  }

  /** The same policy with other rules of its own. Those that stay must be the same objects. */
  edited(document: PolicyDocument, ownRules: readonly PolicyRule[]): Policy {
    const { base, resolutions } = this;
    return new Policy(document, { rules: base ? base.rules.concat(ownRules) : ownRules, base, resolutions });
  }

  /** For asking what would be, had these been granted. No document holds them. */
  withRules(more: readonly PolicyRule[]): Policy {
    return new Policy(this.document, { rules: this.rules.concat(more), base: this.base });
  }

  onBase(base: Base): Policy {
    return new Policy(this.document, { rules: base.rules.concat(this.rules), base });
  }

  /** Whether only `edited` lies between the two. Their settings are then the same. */
  isEditOf(other: Policy): boolean {
    return this.resolutions === other.resolutions;
  }

  /** The rules whose ids came, and those whose ids went. */
  changesSince(before: Policy | undefined): RuleChanges {
    const { added, removed } = differences(before?.rules ?? [], this.rules);
    return { added: notAmong(before?.rules ?? [], added), removed: notAmong(this.rules, removed) };
  }

  settings(agent: string): Settings {
    const [base, own] = [statedFor(agent, this.base?.document ?? {}), statedFor(agent, this.document)];
    return {
      security: base.security ?? own.security ?? "allowlist",
      ask: base.ask ?? own.ask ?? "on-miss",
      // `autonomous` replaces `ask`, so it would otherwise be a way round the base's.
      autonomous: base.ask || base.autonomous?.ask ? base.autonomous : own.autonomous,
      // Observing lifts ask rules too, so a base that is silent about it has not agreed to it.
      observe: (this.base ? base : own).observe,
    };
  }

  /** The rules that hold for a request. Their paths lead where they lead on this disk now. */
  ruleSets({ machine, agent, session }: Pick<Subject, "machine" | "agent" | "session">, disk: Disk): RuleSet[] {
    const sets = this.resolutions.setsFor(this.rules, machine, disk);
    const owners = [sets.get("*"), sets.get(canonicalAgent(agent))];
    const found = owners.flatMap((own) => [own?.get(undefined), session ? own?.get(session) : undefined]);
    return found.filter((set) => set !== undefined);
  }
}

function rulesOf(document: PolicyDocument): PolicyRule[] {
  return Object.entries(document.agents ?? {}).flatMap(([agent, block]) =>
    LISTS.flatMap((list) => rulesOfList(agent, list, block[list])),
  );
}

/** The settings that one document gives an agent. */
function statedFor(agent: string, { agents = {}, defaults }: PolicyDocument): Stated {
  const names = canonicalAgent(agent) === "main" ? ["main", "default", "*"] : [agent, "*"];
  const layers = [...names.map((name) => (Object.hasOwn(agents, name) ? agents[name] : undefined)), defaults];
  const first = <Key extends keyof Stated>(key: Key): Stated[Key] =>
    layers.find((layer) => layer?.[key] !== undefined)?.[key];
  return { security: first("security"), ask: first("ask"), autonomous: first("autonomous"), observe: first("observe") };
}

/** The candidates whose ids none of the rules has. */
function notAmong(rules: readonly PolicyRule[], candidates: PolicyRule[]): PolicyRule[] {
  if (candidates.length === 0) return candidates;
  const absent = new Set(candidates.map(({ id }) => id));
  for (const { id } of rules) absent.delete(id);
  return candidates.filter(({ id }) => absent.has(id));
}
