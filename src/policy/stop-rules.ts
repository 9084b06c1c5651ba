import { isGraver } from "../model/impact.js";
import type { Budget } from "../paths/budget.js";
import { isWithin, lineage, nameOf } from "../paths/disk.js";
import { firstWildcard, matchGlob, unescapeGlob } from "../paths/glob.js";
import { type Arg, literal } from "../shell/arg.js";
import type { Analysis, Call, Change, Target } from "../shell/effect.js";
import { unversioned } from "../shell/programs/table.js";
import { type Access, stopsAccess } from "./access-rules.js";
import { fitsTarget } from "./impact-rules.js";
import {
  fits,
  type PathPattern,
  type ResolvedAccess,
  type ResolvedCommand,
  type ResolvedImpact,
  type ResolvedProgram,
  type ResolvedRule,
  type ResolvedWrites,
} from "./resolved-rule.js";
import { firstMatch, type Indexed, type MatchContext, RuleIndex } from "./rule-index.js";

/** One program under many names, so that its real path says nothing about which is meant. */
const MULTI_CALL = /^(busybox|toybox|coreutils|rustup|snap|mise|volta-shim)$/;
const ANY_NAME = "*";
const MAX_INLINE_ARGS = 12;

function spells(arg: Arg, word: string): boolean {
  return arg.text === word || (word.startsWith("--") && arg.text.startsWith(`${word}=`));
}

function couldBe({ text, unknown }: Arg, word: string, budget: Budget): boolean {
  if (unknown?.glob) return matchGlob(unknown.glob, word, true, budget);
  if (unknown?.plain && unknown.prefix === "" && /^[-+]/.test(word)) return false;
  if (unknown) return word.startsWith(unknown.prefix);
  return text === word || (/^--[^=]/.test(text) && word.startsWith(text.split("=")[0] ?? text));
}

function hasWords(args: Arg[], words: string[]): boolean {
  let found = 0;
  for (const arg of args) if (found < words.length && spells(arg, words[found] ?? "")) found++;
  return found === words.length;
}

/** Whether the words could be there in another guise: in an unknown argument, abbreviated, or as `-fr` for `-rf`. */
function mayHaveWords(args: Arg[], words: string[], budget: Budget): boolean {
  const letters = args.flatMap((arg) => /^-([A-Za-z0-9]+)/.exec(arg.text)?.[1] ?? []).join("");
  const isBundled = (word: string): boolean =>
    /^-[A-Za-z0-9]{1,3}$/.test(word) && [...word.slice(1)].every((letter) => letters.includes(letter));
  // Options may stand anywhere, so only the other words keep their order.
  const isElsewhere = (word: string): boolean => word.startsWith("-") && args.some((arg) => spells(arg, word));
  const left = words.filter((word) => !isBundled(word) && !isElsewhere(word));
  let found = 0;
  for (const arg of args) {
    while (found < left.length && (spells(arg, left[found] ?? "") || couldBe(arg, left[found] ?? "", budget))) {
      found++;
      if (!arg.unknown?.many) break;
    }
  }
  return found === left.length;
}

/** A rule on `rm -rf $HOME` is about those words as they are typed, whatever their value. */
function withWrittenForm(call: Call): Call[] {
  if (call.args.every(({ written }) => written === undefined)) return [call];
  const asWritten = (arg: Arg): Arg => (arg.written === undefined ? arg : literal(arg.written));
  return [call, { ...call, args: call.args.map(asWritten), words: call.words?.map(asWritten) }];
}

function namesOf(call: Call): string[] {
  const names = [
    call.name,
    unversioned(call.name),
    call.name.replace(/(?<=\d)\.\d{1,3}$/, ""),
    nameOf(call.path ?? call.name),
  ];
  return [...new Set([...names, call.name.toLowerCase()])];
}

function isProgram(rule: ResolvedProgram, call: Call, budget: Budget): boolean {
  const { place, script } = rule;
  if (script !== undefined) return call.script === script || call.path === script;
  if (!place) return false;
  const name = nameOf(rule.pattern ?? "");
  if (rule.name !== undefined) return namesOf(call).includes(rule.name);
  if (call.path && fits(call.path, place, true, budget) && !MULTI_CALL.test(nameOf(place.real))) return true;
  // `/opt/tools/*` names a place and no program.
  if (/^\*+$/.test(name) && name !== rule.pattern) return false;
  return namesOf(call).some((called) => matchGlob(name, called, true, budget));
}

/** `git push` is about that subcommand, and not about the word in `git stash push`. */
function namesOtherSubcommand([first]: string[], { subcommand }: Call): boolean {
  return first !== undefined && !!subcommand && subcommand.name !== first && subcommand.siblings.has(first);
}

/** Here `impact` is a floor. A target or a value that cannot be read could be the one that the rule names. */
function reachesLimits(rule: ResolvedProgram | ResolvedImpact, call: Call, surely: boolean, budget: Budget): boolean {
  const { impact, target } = rule;
  if (impact !== undefined && (call.impact === undefined || isGraver(impact, call.impact) || (surely && call.perhaps)))
    return false;
  const isTarget = (one: Target): boolean =>
    (one.name === undefined && !surely) ||
    [one.name, one.broadly].some((name) => fitsTarget(target ?? "*", { ...one, name }, budget));
  if (target !== undefined && !call.targets?.some(isTarget)) return false;
  return Object.entries((rule.kind === "program" && rule.env) || {}).every(([name, text]) => {
    const value = call.env?.get(name);
    return value !== undefined && (value.unknown ? !surely : value.text === text);
  });
}

function matchesCall(rule: ResolvedProgram, call: Call, surely: boolean, budget: Budget): boolean {
  const { args: words, exact, argPattern } = rule;
  budget.spend((call.args.length * (1 + words.length)) / 8);
  if (!isProgram(rule, call, budget)) return false;
  if (namesOtherSubcommand(words, call) || !reachesLimits(rule, call, surely, budget)) return false;
  const known = call.args.filter((arg) => !arg.unknown);
  if (exact && (surely ? call.args : known).length > words.length + (call.script ? 1 : 0)) return false;
  if (!(surely ? hasWords(call.args, words) : mayHaveWords(call.args, words, budget))) return false;
  if (!argPattern || (!surely && known.length < call.args.length)) return true;
  return argPattern.test(call.args, budget) || (!!call.words && argPattern.test(call.words, budget));
}

/** What is opaque has its impact only for want of knowing better, so that could match, but never surely does. */
function matchesImpact(rule: ResolvedImpact, analysis: Analysis, surely: boolean, budget: Budget): boolean {
  budget.spend(analysis.calls.length + analysis.effects.length);
  if (analysis.calls.some((call) => reachesLimits(rule, call, surely, budget))) return true;
  if (rule.target !== undefined) return false;
  if (!surely) return !isGraver(rule.impact, analysis.gravest);
  return analysis.effects.some((effect) => effect.kind === "write" && !isGraver(rule.impact, effect.impact));
}

/** A denylist or an asklist. Its rules match widely: in whatever the command calls or changes, however it does. */
export class StopRules {
  readonly commands = new RuleIndex<ResolvedCommand>();
  /** By program name and one of the rule's words, for calls whose arguments are all known. */
  private readonly byWord = new RuleIndex<ResolvedProgram>();
  private readonly byName = new RuleIndex<ResolvedProgram>();
  private readonly writes = new RuleIndex<ResolvedWrites>();
  /** Rules on writes, under each directory above their own. */
  private readonly writesBelow = new RuleIndex<ResolvedWrites>();
  private readonly impacts: ResolvedImpact[] = [];
  /** By their kind. */
  private readonly accesses = new RuleIndex<ResolvedAccess>();
  /** By kind, for what cannot be read in a command or on the disk. */
  private readonly all = new RuleIndex<ResolvedRule>();

  /** Whether it has no rules but those for exact commands. */
  get isEmpty(): boolean {
    return this.all.isEmpty;
  }

  /** A rule whose path was not `readable` could lead anywhere. */
  add(rule: ResolvedRule, readable: boolean): void {
    if (rule.kind === "command") {
      this.commands.add(rule.hash, rule);
      return;
    }
    this.all.add(rule.kind, rule);
    if (!readable) this.all.add(`unreadable ${rule.kind}`, rule);
    if (rule.kind === "impact") this.impacts.push(rule);
    if (rule.kind === "writes") this.addWrites(rule);
    if (rule.kind === "program") this.addProgram(rule);
    if (rule.kind === "reads" || rule.kind === "host" || rule.kind === "tool") this.accesses.add(rule.kind, rule);
  }

  /** The places that its rules on reading, or on writing, name. */
  placesOf(kind: "reads" | "writes", now: number): PathPattern[] {
    const rules = this.all.get(kind).filter(({ source }) => source.holdsAt(now));
    return rules.flatMap((rule) => (rule.kind === "reads" || rule.kind === "writes" ? rule.place : []));
  }

  /** Whether any of its rules is about reading. */
  get hasReads(): boolean {
    return this.accesses.get("reads").length > 0;
  }

  /** A rule that one of these reads, hosts or tools `surely` matches, or else one that it could. */
  findAccess(accesses: Access[], surely: boolean, context: MatchContext): Indexed | undefined {
    for (const access of accesses) {
      const found = this.accesses.find([access.kind], context, (rule) => stopsAccess(rule, access, surely, context));
      if (found) return found;
    }
    const unreadable = surely ? [] : accesses.map(({ kind }) => `unreadable ${kind}`);
    return this.all.find(unreadable, context);
  }

  private addWrites(rule: ResolvedWrites): void {
    const { real } = rule.place;
    this.writes.add(real, rule);
    for (const directory of real ? lineage(real) : []) this.writesBelow.add(directory, rule);
  }

  private addProgram(rule: ResolvedProgram): void {
    const { place, script } = rule;
    const glob = nameOf(rule.pattern ?? "");
    const names = new Set([script ?? rule.name ?? (firstWildcard(glob) < 0 ? unescapeGlob(glob) : ANY_NAME)]);
    if (place && !place.rest && !script) names.add(nameOf(place.real));
    for (const name of names) {
      const keys = rule.args.filter((word) => !word.startsWith("-")).map((word) => `${name}\0${word}`);
      const [rarest = name] = keys.sort((a, b) => this.byWord.get(a).length - this.byWord.get(b).length);
      this.byWord.add(rarest, rule);
      this.byName.add(name, rule);
    }
  }

  /** A rule that the command `surely` matches, or else one that it could. */
  find(analysis: Analysis, surely: boolean, context: MatchContext): Indexed | undefined {
    for (const call of analysis.calls.flatMap(withWrittenForm)) {
      const found = this.findCall(call, surely, context);
      if (found) return found;
    }
    for (const change of this.writes.isEmpty ? [] : analysis.changes) {
      const found = this.findChange(change, surely, context);
      if (found) return found;
    }
    const byImpact = firstMatch(this.impacts, context, (rule) => matchesImpact(rule, analysis, surely, context.budget));
    if (surely || byImpact) return byImpact;
    for (const words of analysis.inline) {
      for (const [index, word] of words.entries()) {
        if (this.byName.get(nameOf(word)).length === 0) continue;
        const args = words.slice(index + 1, index + 1 + MAX_INLINE_ARGS).map(literal);
        const found = this.findCall({ name: nameOf(word), args }, true, context);
        if (found) return found;
      }
    }
    const { blindRun, blindWrite, changes, scripts } = analysis;
    const couldMatch = {
      program: blindRun,
      impact: blindRun,
      writes: blindRun || blindWrite,
      reads: blindRun,
      "unreadable program": scripts.size > 0,
      "unreadable writes": changes.length > 0,
    };
    const kinds = Object.entries(couldMatch).flatMap(([kind, could]) => (could ? kind : []));
    return this.all.find(kinds, context);
  }

  private findCall(call: Call, surely: boolean, context: MatchContext): Indexed | undefined {
    context.budget.spend(2 + call.args.length / 4);
    const test = (rule: ResolvedProgram): boolean => matchesCall(rule, call, surely, context.budget);
    const all = [...namesOf(call), call.script ?? "", call.path ?? "", ANY_NAME];
    const names = all.filter((name) => this.byName.get(name).length > 0);
    if (!surely && call.args.some((arg) => arg.unknown)) return this.byName.find(names, context, test);
    const keys = names.flatMap((name) => [name, ...call.args.map((arg) => `${name}\0${arg.text}`)]);
    return this.byWord.find(new Set(keys), context, test);
  }

  private findChange(change: Change, surely: boolean, context: MatchContext): Indexed | undefined {
    const { path, glob, reach, certain } = change;
    if (surely && !certain) return undefined;
    const spreads = reach !== "path" || glob !== undefined;
    const exact = reach !== "within" && glob === undefined;
    const above = this.writes.find([...lineage(path), ""], context, ({ place }) => {
      if (spreads && place.rest && (place.real === "" || isWithin(path, place.real))) {
        if (!surely || (place.rest === "**" && reach !== "within")) return true;
      }
      return (exact || !surely) && fits(path, place, true, context.budget);
    });
    if (above || !spreads || (surely && !exact)) return above;
    return this.writesBelow.find([path], context);
  }
}
