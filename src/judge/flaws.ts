// What makes a rule too wide or useless. An import screens with it, and `sayso doctor` reports it.

import { quoteWords } from "../base/quote.js";
import { isGraver } from "../model/impact.js";
import type { ListName, Rule } from "../model/rule.js";
import { Budget, TooDeep, TooMuchWork } from "../paths/budget.js";
import { type Disk, expandHome, isWithin, nameOf } from "../paths/disk.js";
import { matchGlob, splitGlob } from "../paths/glob.js";
import { type ParsedRule, type ProgramRule, parseRule } from "../policy/rule.js";
import { analyse } from "../shell/analyse.js";
import { literal } from "../shell/arg.js";
import type { Effect } from "../shell/effect.js";
import { lookUp } from "../shell/programs/table.js";
import { isHarmless } from "../shell/syntax/variables.js";

const SHELLS_AND_INTERPRETERS = ["bash", "sh", "zsh", "python3", "python3.12", "node", "perl", "ruby"];

const takesAnyArguments = (rule: ProgramRule): boolean =>
  rule.args.length === 0 && !rule.exact && !rule.script && /^\^?(\.[*+])?$|^\^?\.[*+]\$$/.test(rule.argPattern ?? "");

const takesAnyTarget = ({ target = "*" }: Pick<Rule, "target">): boolean => /^\*+$/.test(target);

/** Whether an allow rule covers every program. A program that sayso does not know is `outward`, so that ceiling stops none. */
export function allowsEverything(rule: ParsedRule): boolean {
  if (rule.kind !== "program" && rule.kind !== "impact") return false;
  if (!isGraver(rule.impact ?? "destroy", "work") || !takesAnyTarget(rule)) return false;
  if (rule.kind === "impact") return true;
  return /^(\*+|\/?\*{2,}(\/\*+)*)$/.test(rule.pattern ?? "") && !rule.name && takesAnyArguments(rule);
}

/** The directory that an allow rule trusts as a project, if it is such a rule. */
export function trustedProject(rule: ParsedRule): string | undefined {
  return rule.kind === "impact" && rule.impact === "work" && rule.target === undefined ? rule.within : undefined;
}

/** Whether an allow rule trusts home, or a directory above it, as if that were one project. */
export function trustsHome(rule: ParsedRule, disk: Disk): boolean {
  const project = trustedProject(rule);
  if (project === undefined) return false;
  return isWithin(disk.resolve(disk.host.home).path, disk.resolve(expandHome(project, disk.host.home)).path);
}

/**
 * Whether an allow rule lets a shell, an interpreter or a launcher such as npx run whatever it is given. Running code is
 * never a look. A trusted project does not count, since running its code is what it is for.
 */
export function runsAnyCode(rule: ParsedRule, disk: Disk): boolean {
  if (rule.kind !== "program" && rule.kind !== "impact") return false;
  if (rule.impact === "look" || !takesAnyTarget(rule)) return false;
  if (rule.kind === "impact") return trustedProject(rule) === undefined || trustsHome(rule, disk);
  if (rule.pattern === undefined || !takesAnyArguments(rule)) return false;
  const { fixed, rest } = splitGlob(rule.pattern);
  const name = rule.name ?? nameOf(rule.pattern);
  if (["shell", "interpreter", "launcher"].includes(lookUp(name)?.kind ?? "")) return true;
  // `/opt/tools/*` names no program, so what is there decides.
  const isThere = (known: string): boolean =>
    !/^\*+$/.test(rest) || !!disk.inspect(`${expandHome(fixed, disk.host.home)}/${known}`);
  return SHELLS_AND_INTERPRETERS.some((known) => matchGlob(name, known, true, new Budget()) && isThere(known));
}

/** Why a rule can match no command, on any machine. */
export function whyNeverMatches(rule: Rule, list: ListName, now: number): string | undefined {
  const parsed = parseRule(rule, "allowlist");
  if (parsed.kind === "foreign") return "it was generated for a hash that sayso does not keep";
  if (rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= now) return `it lapsed at ${rule.expiresAt}`;
  if (parsed.kind === "writes" || parsed.kind === "reads") return whyNoPathFits(parsed.glob);
  // Deny and ask rules match by name, wherever the program lives.
  if (list !== "allowlist" || parsed.kind !== "program") return undefined;
  return whyNoProgramFits(parsed.pattern ?? "") ?? whyNoVariablesFit(parsed);
}

export function whyNoPathFits(glob: string): string | undefined {
  const { rest } = splitGlob(glob);
  if (/\/$|\/\/|\/\.\.?(\/|$)/.test(rest)) return "after a wildcard, a real path has no . or .. and no extra slash";
  return /\{[^{}]*,[^{}]*\}/.test(rest) ? "a glob has no braces, so add one rule for each choice" : undefined;
}

function whyNoProgramFits(pattern: string): string | undefined {
  if (/^[^/]*\s|\s[*-][^/]*$/.test(pattern)) return "a pattern names only the program, and this one has arguments";
  if (pattern.includes("/") && !/^(\/|~\/|\*\*)/.test(pattern)) {
    return "a pattern with a slash is compared with the whole path, so it must start with /, ~/ or **";
  }
  return undefined;
}

function whyNoVariablesFit({ env = {}, impact }: ProgramRule): string | undefined {
  const variables = Object.entries(env);
  const [harmless] = variables.find(([name, value]) => isHarmless(name, literal(value))) ?? [];
  if (harmless) return `${harmless} is harmless and is not compared, so leave it out`;
  return impact === "look" && variables.length > 0 ? "a command that sets a variable is at least work" : undefined;
}

/** What the words of a rule would do, if they were a command. */
export function effectsOf(words: string[], disk: Disk, path: string, cwd = "/"): Effect[] {
  try {
    return analyse({ command: quoteWords(words), cwd, path }, disk).effects;
  } catch (error) {
    if (!(error instanceof TooMuchWork || error instanceof TooDeep)) throw error;
    return [{ kind: "opaque", impact: "outward", does: [{ text: "it is too involved to check" }] }];
  }
}

/** Whether an allow rule names a wrapper such as `timeout`, which is passed over for the command that it runs. */
export function isSeenThrough(rule: ParsedRule, disk: Disk, path: string): boolean {
  if (rule.kind !== "program") return false;
  const { pattern = "", args, exact } = rule;
  if (args.length === 0 || lookUp(pattern)?.kind !== "wrapper") return false;
  const effects = effectsOf([pattern, ...args, ...(exact ? [] : ["x"])], disk, path);
  return !effects.some((effect) => effect.kind === "run" && effect.name === pattern);
}

function pathsOf(rule: ParsedRule): (string | undefined)[] {
  if (rule.kind === "program") return [splitGlob(rule.pattern ?? "").fixed, rule.script, rule.within];
  if (rule.kind === "impact") return [rule.within];
  return rule.kind === "command" ? [rule.cwd] : [];
}

/** The first path in an allow rule that does not exist here. */
export function missingPath(rule: ParsedRule, disk: Disk): string | undefined {
  const paths = pathsOf(rule).map((path) => expandHome(path ?? "", disk.host.home));
  return paths.find((path) => path.startsWith("/") && !disk.inspect(disk.resolve(path).path));
}

/** Where the fixed part of a rule's pattern really is, if a link leads elsewhere. */
export function linkTarget(rule: Rule, disk: Disk): string | undefined {
  const path = expandHome(splitGlob(rule.pattern ?? "").fixed, disk.host.home);
  const real = path.startsWith("/") ? disk.resolve(path).path : path;
  return real === path ? undefined : real;
}
