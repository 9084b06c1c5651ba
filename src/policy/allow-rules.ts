import { isWithin, lineage, nameOf } from "../shell/disk.js";
import type { Arg, RunEffect, WriteEffect } from "../shell/effect.js";
import { firstWildcard, matchGlob, unescapeGlob } from "../shell/glob.js";
import {
  fits,
  type PathPattern,
  type ResolvedCommand,
  type ResolvedProgram,
  type ResolvedRule,
  type ResolvedWrites,
} from "./resolved-rule.js";
import { firstMatch, type Indexed, type MatchContext, RuleIndex } from "./rule-index.js";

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

function coversRest(rule: ResolvedProgram, run: RunEffect, words: Arg[], { budget }: MatchContext): boolean {
  const { within, args, exact, argPattern } = rule;
  if (within !== undefined && !run.directories.every((directory) => isWithin(directory, within))) return false;
  if (exact && (args.length === 0 && !rule.script ? run.args : words).length !== args.length) return false;
  if (!exact && args.length > 0 && args.length < (run.jobs ?? 0)) return false;
  if (!argPattern) return true;
  return run.args.every((arg) => !arg.unknown) && argPattern.test(run.args, budget);
}

/** An allowlist. Its rules match narrowly, and are found without looking at the others. */
export class AllowRules {
  readonly commands = new RuleIndex<ResolvedCommand>();
  private readonly trusts: Indexed[] = [];
  private readonly writes = new RuleIndex<ResolvedWrites>();
  private readonly programs = new Map<string, WordTree>();
  private hasGlobs = false;

  add(rule: ResolvedRule): void {
    if (rule.kind === "command") this.commands.add(rule.hash, rule);
    else if (rule.kind === "trust") this.trusts.push(rule);
    else if (rule.kind === "writes") this.writes.add(rule.place.real, rule);
    else if (rule.kind === "program") this.addProgram(rule);
  }

  findTrust(context: MatchContext): Indexed | undefined {
    return firstMatch(this.trusts, context, () => true);
  }

  find(effect: RunEffect | WriteEffect, context: MatchContext): Indexed | undefined {
    if (effect.kind === "run") return this.findRun(effect, context);
    if (this.writes.isEmpty) return undefined;
    return this.writes.find([...lineage(effect.path), ""], context, ({ place }) => {
      return !(effect.onPath && place.rest) && fits(effect.path, place, false, context.budget);
    });
  }

  private addProgram(rule: ResolvedProgram): void {
    const { place = ANY_PROGRAM, script, args } = rule;
    this.hasGlobs ||= place.rest !== "";
    for (const key of programKeys(place)) {
      let tree = branch(this.programs, key);
      for (const word of script ? [`\0${script}`, ...args] : args) {
        tree.next ??= new Map();
        tree = branch(tree.next, word);
      }
      tree.rules.push(rule);
    }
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
