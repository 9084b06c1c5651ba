import type { Budget } from "../shell/budget.js";
import { isWithin } from "../shell/disk.js";
import { matchGlob, splitGlob } from "../shell/glob.js";
import { ArgPattern } from "./arg-pattern.js";
import { ruleId } from "./rule.js";
import type { RulePaths } from "./rule-paths.js";
import type { ListName, Rule } from "./schema.js";

export interface ListedRule {
  id: string;
  /** The key under `agents` in the file. */
  agent: string;
  list: ListName;
  /** Its position in that list. */
  index: number;
  rule: Rule;
}

/** What matching needs besides the rule and the command. */
export interface Moment {
  now: number;
  budget: Budget;
}

/** A path or a glob from a rule. `fixed` and `real` are its part before any wildcard, as written and as resolved. */
export interface Place {
  fixed: string;
  real: string;
  rest: string;
}

/** Whether a real path fits the place. */
export function fits(path: string, { real, rest }: Place, hidden: boolean, budget: Budget): boolean {
  if (!rest) return path === real;
  if (real === "") return matchGlob(rest, path, hidden, budget);
  if (path === real || !isWithin(path, real)) return false;
  return matchGlob(rest, path.slice(real === "/" ? 1 : real.length + 1), hidden, budget);
}

/** A rule with its paths resolved. */
export class CompiledRule {
  /** Its `pattern` or `writes`. */
  readonly place?: Place;
  readonly script?: string;
  readonly cwd?: string;
  readonly within?: string;
  readonly argPattern?: ArgPattern;
  /** Whether the disk could not be read on the way to one of its paths, which then stands as it was written. */
  unresolved = false;
  private readonly expiresAt: number;
  private summary?: ListedRule;

  constructor(
    private readonly agent: string,
    private readonly list: ListName,
    private readonly index: number,
    readonly rule: Rule,
    paths: RulePaths,
  ) {
    const expand = (path: string): string => (/^~(\/|$)/.test(path) ? paths.home + path.slice(1) : path);
    // A grant holds real paths already, and must not follow a link that is put there later.
    const granted = rule.request !== undefined;
    const resolve = (path: string): string => {
      const real = granted || !path.startsWith("/") ? path : paths.resolve(path);
      this.unresolved ||= real === undefined;
      return real ?? path;
    };
    const glob = rule.pattern ?? rule.writes;
    if (glob !== undefined) {
      const { fixed, rest } = splitGlob(glob);
      this.place = { fixed: expand(fixed), real: resolve(expand(fixed)), rest };
    }
    if (rule.script !== undefined) this.script = resolve(expand(rule.script));
    if (rule.cwd !== undefined) this.cwd = resolve(expand(rule.cwd));
    if (rule.within !== undefined) this.within = resolve(expand(rule.within));
    if (rule.argPattern !== undefined) this.argPattern = new ArgPattern(rule.argPattern);
    this.expiresAt = rule.expiresAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(rule.expiresAt);
  }

  holdsAt({ now, budget }: Moment): boolean {
    budget.spend(0.1);
    return now < this.expiresAt;
  }

  listed(): ListedRule {
    const { agent, list, index, rule } = this;
    this.summary ??= { id: ruleId(agent, list, rule), agent, list, index, rule };
    return this.summary;
  }
}

/** Rules filed under keys. */
export class Shelf {
  private rules?: Map<string, CompiledRule[]>;

  get isEmpty(): boolean {
    return !this.rules;
  }

  add(key: string, rule: CompiledRule): void {
    this.rules ??= new Map();
    const others = this.rules.get(key);
    if (others) others.push(rule);
    else this.rules.set(key, [rule]);
  }

  get(key: string): readonly CompiledRule[] {
    return this.rules?.get(key) ?? [];
  }

  /** The first rule under one of the keys that has not lapsed and passes the test. */
  find(keys: Iterable<string>, moment: Moment, test: (rule: CompiledRule) => boolean): CompiledRule | undefined {
    if (!this.rules) return undefined;
    for (const key of keys) {
      const found = this.rules.get(key)?.find((rule) => rule.holdsAt(moment) && test(rule));
      if (found) return found;
    }
    return undefined;
  }

  /** The rule for this exact command, on a shelf that is filed by hash. */
  findCommand(hash: () => string, cwd: string, moment: Moment): CompiledRule | undefined {
    return this.rules && this.find([hash()], moment, (rule) => (rule.cwd ?? cwd) === cwd);
  }
}
