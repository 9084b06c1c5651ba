import { lineage, nameOf } from "../paths/disk.js";
import { firstWildcard, matchGlob, unescapeGlob } from "../paths/glob.js";
import type { Arg } from "../shell/arg.js";
import type { Effect, RunEffect, WriteEffect } from "../shell/effect.js";
import { type Access, coversAccess } from "./access-rules.js";
import { meetsTerms, namesNoPlace, unnamedPlaces } from "./grant-terms.js";
import { coversByImpact, isWithinLimits, liesIn } from "./impact-rules.js";
import {
  fits,
  type PathPattern,
  type ResolvedAccess,
  type ResolvedCommand,
  type ResolvedImpact,
  type ResolvedProgram,
  type ResolvedReads,
  type ResolvedRule,
  type ResolvedWrites,
} from "./resolved-rule.js";
import { firstMatch, type Indexed, type MatchContext, RuleIndex } from "./rule-index.js";
import { inMainTree } from "./worktrees.js";

/** Rules for one program, by the words that they fix. */
interface WordTree {
  rules: ResolvedProgram[];
  next?: Map<string, WordTree>;
}

const ANY_PROGRAM: PathPattern = { fixed: "", real: "", rest: "**" };

function programKeys({ fixed, real, rest }: PathPattern): string[] {
  if (!rest) return fixed === real ? [real] : [real, fixed];
  const name = nameOf(rest);
  return [firstWildcard(name) < 0 ? unescapeGlob(name) : `${real}\0`];
}

function coversProgram(rule: ResolvedProgram, run: RunEffect, { budget }: MatchContext): boolean {
  if (rule.name !== undefined && rule.name !== run.name) return false;
  const { place = ANY_PROGRAM } = rule;
  const { fixed, real, rest } = place;
  if (fixed === "" && (rest === "*" || rest === "**")) return run.onPath || run.path !== undefined;
  if (!(fixed + rest).includes("/")) {
    return run.onPath && (rest ? matchGlob(rest, run.name, true, budget) : fixed === run.name);
  }
  if (run.path === undefined) return false;
  if (rest) return fits(run.path, place, true, budget);
  if (fixed === run.path || (fixed === run.location && !rule.source.isGrant)) return true;
  // /bin/ls may resolve to BusyBox, which is every other tool as well.
  return real === run.path && (rule.name ?? nameOf(fixed)) === run.name;
}

/** A variable can change what a program does, and so can its absence: think of DRY_RUN. */
function hasSameVariables({ env = {} }: ResolvedProgram, run: RunEffect): boolean {
  if (Object.keys(env).length !== run.env.size) return false;
  return [...run.env].every(([name, value]) => !value.unknown && Object.hasOwn(env, name) && env[name] === value.text);
}

/** The word must be there, and no other may take it back. */
function hasRequiredWord({ requires }: ResolvedProgram, { args }: RunEffect): boolean {
  if (requires === undefined) return true;
  const at = args.findIndex((arg) => arg.text === requires);
  const stem = requires.replace(/^-+/, "");
  const isContrary = (arg: Arg, index: number): boolean =>
    !!arg.unknown ||
    (arg.text !== requires && arg.text.includes(stem)) ||
    (index === at + 1 && /^(false|no|0)$/i.test(arg.text));
  return at >= 0 && !args.some(isContrary);
}

/** A grant that does not say what its card showed is kept away from the places that a run may pick. */
function isAsShown(rule: ResolvedProgram, run: RunEffect): boolean {
  if (rule.options) return meetsTerms(rule, run);
  return !namesNoPlace(rule.source) || unnamedPlaces(rule, run).length === 0;
}

function coversRest(rule: ResolvedProgram, run: RunEffect, words: Arg[], { budget, projects }: MatchContext): boolean {
  const { within, args, exact, argPattern } = rule;
  if (!isAsShown(rule, run)) return false;
  if (!isWithinLimits(rule, run, budget) || !hasSameVariables(rule, run) || !hasRequiredWord(rule, run)) return false;
  if (within !== undefined && !run.directories.every((directory) => liesIn(directory, within, projects))) return false;
  if (exact && (args.length === 0 && !rule.script ? run.args : words).length !== args.length) return false;
  if (!exact && args.length > 0 && args.length < (run.jobs ?? 0)) return false;
  if (!argPattern) return true;
  return run.args.every((arg) => !arg.unknown) && argPattern.test(run.args, budget);
}

/** An allowlist. Its rules match narrowly, and are found without looking at the others. */
export class AllowRules {
  readonly commands = new RuleIndex<ResolvedCommand>();
  /** The rules that open places, in the order in which they came. */
  readonly places = {
    reads: new Set<ResolvedReads | ResolvedWrites>(),
    writes: new Set<ResolvedReads | ResolvedWrites>(),
  };
  private readonly trusts = new RuleIndex<Indexed>();
  /** By the directory that they are `within`. */
  private readonly impacts = new RuleIndex<ResolvedImpact>();
  private readonly writes = new RuleIndex<ResolvedWrites>();
  /** By their kind. */
  private readonly accesses = new RuleIndex<ResolvedAccess>();
  private readonly programs = new Map<string, WordTree>();
  private hasGlobs = false;

  add(rule: ResolvedRule): void {
    if (rule.kind !== "program") this.updateIndex("add", rule);
    else for (const tree of this.treesOf(rule)) tree.rules.push(rule);
  }

  remove(rule: ResolvedRule): void {
    if (rule.kind !== "program") this.updateIndex("remove", rule);
    else for (const tree of this.treesOf(rule)) tree.rules = tree.rules.filter((other) => other !== rule);
  }

  findAccess(access: Access, context: MatchContext): Indexed | undefined {
    const byName = this.accesses.find([access.kind], context, (rule) => coversAccess(rule, access, context));
    if (byName || access.kind !== "reads" || access.sensitive || this.impacts.isEmpty) return byName;
    // What is in a trusted project can be read from anywhere.
    const directories = [access.name, context.projects.inMainTree(access.name)].flatMap(lineage);
    return this.impacts.find(directories, context, ({ target }) => target === undefined);
  }

  findTrust(context: MatchContext): Indexed | undefined {
    return this.trusts.find([""], context);
  }

  /** A rule that covers all work at a path. */
  findTrustedProject(path: string, context: MatchContext): ResolvedImpact | undefined {
    const directories = new Set([...lineage(path), ...lineage(context.projects.inMainTree(path)), ""]);
    return this.impacts.find(directories, context, ({ impact, target }) => impact !== "look" && target === undefined);
  }

  findWrites(effect: WriteEffect, context: MatchContext): ResolvedWrites | undefined {
    if (this.writes.isEmpty || effect.spread) return undefined;
    return this.writes.find([...lineage(effect.path), ""], context, ({ place }) => {
      return !(effect.onPath && place.rest) && fits(effect.path, place, false, context.budget);
    });
  }

  /** A project's rules hold in its worktrees too. */
  find(effect: Effect, context: MatchContext): Indexed | undefined {
    const byImpact = this.findByImpact(effect, context);
    if (byImpact || effect.kind === "opaque") return byImpact;
    const found = this.findByName(effect, context);
    const moved = found ? undefined : inMainTree(effect, context.projects);
    return moved ? this.findByName(moved, context) : found;
  }

  private findByImpact(effect: Effect, context: MatchContext): Indexed | undefined {
    if (this.impacts.isEmpty) return undefined;
    const covers = (rule: ResolvedImpact): boolean => coversByImpact(rule, effect, context);
    const anywhere = this.impacts.find([""], context, covers);
    if (anywhere) return anywhere;
    const { projects } = context;
    const [place] =
      effect.kind === "run" ? effect.directories : effect.kind === "write" ? [effect.path] : (effect.inlineIn ?? []);
    // Looks and scratch are covered for any request that comes from a trusted project.
    const places = [place, projects.start].filter((path) => path !== undefined);
    const keys = new Set(places.flatMap((path) => [...lineage(path), ...lineage(projects.inMainTree(path))]));
    return this.impacts.find(keys, context, covers);
  }

  private findByName(effect: RunEffect | WriteEffect, context: MatchContext): Indexed | undefined {
    return effect.kind === "run" ? this.findRun(effect, context) : this.findWrites(effect, context);
  }

  private updateIndex(change: "add" | "remove", rule: ResolvedRule): void {
    if (rule.kind === "reads" || rule.kind === "writes")
      this.places[rule.kind][change === "add" ? "add" : "delete"](rule);
    if (rule.kind === "command") this.commands[change](rule.hash, rule);
    else if (rule.kind === "trust") this.trusts[change]("", rule);
    else if (rule.kind === "writes") this.writes[change](rule.place.real, rule);
    else if (rule.kind === "impact") this.impacts[change](rule.within ?? "", rule);
    else if (rule.kind === "reads" || rule.kind === "host" || rule.kind === "tool")
      this.accesses[change](rule.kind, rule);
  }

  /** Where a program's rule belongs. The branches are made if need be. */
  private treesOf({ place = ANY_PROGRAM, script, args }: ResolvedProgram): WordTree[] {
    this.hasGlobs ||= place.rest !== "";
    return programKeys(place).map((key) => {
      let tree = branch(this.programs, key);
      for (const word of script ? [`\0${script}`, ...args] : args) {
        tree.next ??= new Map();
        tree = branch(tree.next, word);
      }
      return tree;
    });
  }

  private findRun(run: RunEffect, context: MatchContext): Indexed | undefined {
    const keys = new Set([run.name, run.path, run.location]);
    if (this.hasGlobs) {
      keys.add(run.path && nameOf(run.path));
      for (const directory of [...lineage(run.path ?? "/"), ""]) keys.add(`${directory}\0`);
    }
    const follow = (root: WordTree | undefined, words: Arg[]): Indexed | undefined => {
      for (let tree = root, depth = 0; tree; depth++) {
        const found = firstMatch(
          tree.rules,
          context,
          (rule) => coversProgram(rule, run, context) && coversRest(rule, run, words, context),
        );
        const word = words[depth];
        if (found || !word || word.unknown) return found;
        tree = tree.next?.get(word.text);
      }
      return undefined;
    };
    for (const key of keys) {
      const tree = key === undefined ? undefined : this.programs.get(key);
      if (!tree) continue;
      const afterOptions = run.script === undefined ? tree : tree.next?.get(`\0${run.script}`);
      const found = follow(afterOptions, run.words) ?? (run.words === run.args ? undefined : follow(tree, run.args));
      if (found) return found;
    }
    return undefined;
  }
}

function branch(trees: Map<string, WordTree>, key: string): WordTree {
  const tree = trees.get(key) ?? { rules: [] };
  trees.set(key, tree);
  return tree;
}
