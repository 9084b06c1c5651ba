import { isWithin, lineage, nameOf } from "../shell/disk.js";
import type { Arg, RunEffect, WriteEffect } from "../shell/effect.js";
import { firstWildcard, matchGlob, unescapeGlob } from "../shell/glob.js";
import { type CompiledRule, fits, type Moment, type Place, Shelf } from "./compiled-rule.js";
import { ruleHash } from "./rule.js";

/** Rules for one program, by the words that they fix. */
interface WordTree {
  rules: CompiledRule[];
  next?: Map<string, WordTree>;
}

const ANY_PROGRAM: Place = { fixed: "", real: "", rest: "**" };

function programKeys({ fixed, real, rest }: Place): string[] {
  if (!rest) return fixed === real ? [real] : [real, fixed];
  const name = nameOf(rest);
  return [firstWildcard(name) < 0 ? unescapeGlob(name) : `${real}\0`];
}

function coversProgram({ place = ANY_PROGRAM, rule }: CompiledRule, run: RunEffect, moment: Moment): boolean {
  if (rule.name !== undefined && rule.name !== run.name) return false;
  const { fixed, real, rest } = place;
  if (fixed === "" && (rest === "*" || rest === "**")) return run.onPath || run.path !== undefined;
  if (!(fixed + rest).includes("/")) {
    return run.onPath && (rest ? matchGlob(rest, run.name, true, moment.budget) : fixed === run.name);
  }
  if (run.path === undefined) return false;
  if (rest) return fits(run.path, place, true, moment.budget);
  if (fixed === run.path || (fixed === run.location && rule.request === undefined)) return true;
  // /bin/ls may resolve to BusyBox, which is every other tool as well.
  return real === run.path && (rule.name ?? nameOf(fixed)) === run.name;
}

function coversRest(compiled: CompiledRule, run: RunEffect, words: Arg[], moment: Moment): boolean {
  const { within } = compiled;
  if (within !== undefined && !run.directories.every((directory) => isWithin(directory, within))) return false;
  const { args = [], exact } = compiled.rule;
  if (exact && (args.length === 0 && !compiled.script ? run.args : words).length !== args.length) return false;
  if (!exact && args.length > 0 && args.length < (run.jobs ?? 0)) return false;
  if (!compiled.argPattern) return true;
  return run.args.every((arg) => !arg.unknown) && compiled.argPattern.test(run.args, moment.budget);
}

/** An allowlist. Its rules match narrowly, and are found without looking at the others. */
export class AllowRules {
  readonly commands = new Shelf();
  private readonly trusts = new Shelf();
  private readonly writes = new Shelf();
  private readonly programs = new Map<string, WordTree>();
  private hasGlobs = false;

  add(compiled: CompiledRule): void {
    const { rule, place = ANY_PROGRAM, script } = compiled;
    const hash = ruleHash(rule);
    if (hash) this.commands.add(hash, compiled);
    else if (rule.trust) this.trusts.add("", compiled);
    else if (rule.writes !== undefined) this.writes.add(place.real, compiled);
    else {
      this.hasGlobs ||= place.rest !== "";
      for (const key of programKeys(place)) {
        let tree = branch(this.programs, key);
        for (const word of [...(script ? [`\0${script}`] : []), ...(rule.args ?? [])]) {
          tree.next ??= new Map();
          tree = branch(tree.next, word);
        }
        tree.rules.push(compiled);
      }
    }
  }

  findTrust(moment: Moment): CompiledRule | undefined {
    return this.trusts.find([""], moment, () => true);
  }

  find(effect: RunEffect | WriteEffect, moment: Moment): CompiledRule | undefined {
    if (effect.kind === "run") return this.findRun(effect, moment);
    if (this.writes.isEmpty) return undefined;
    return this.writes.find([...lineage(effect.path), ""], moment, ({ place }) => {
      return !!place && !(effect.onPath && place.rest) && fits(effect.path, place, false, moment.budget);
    });
  }

  private findRun(run: RunEffect, moment: Moment): CompiledRule | undefined {
    const keys = new Set([run.name, run.path, run.location]);
    if (this.hasGlobs) {
      keys.add(run.path && nameOf(run.path));
      for (const directory of [...lineage(run.path ?? "/"), ""]) keys.add(`${directory}\0`);
    }
    const follow = (root: WordTree | undefined, words: Arg[]): CompiledRule | undefined => {
      for (let tree = root, depth = 0; tree; depth++) {
        const found = tree.rules.find(
          (rule) => rule.holdsAt(moment) && coversProgram(rule, run, moment) && coversRest(rule, run, words, moment),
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
