// What makes a rule too wide or useless. An import screens with it, and `sayso doctor` reports it.

import type { ListName, Rule } from "../model/rule.js";
import { parseRule } from "../policy/rule.js";
import { joinWords } from "../policy/shorthand.js";
import { analyse } from "../shell/analyse.js";
import { Budget, TooDeep, TooMuchWork } from "../shell/budget.js";
import { type Disk, nameOf } from "../shell/disk.js";
import type { Effect } from "../shell/effect.js";
import { matchGlob, splitGlob } from "../shell/glob.js";
import { lookUp } from "../shell/programs/table.js";

const SHELLS_AND_INTERPRETERS = ["bash", "sh", "zsh", "python3", "python3.12", "node", "perl", "ruby"];

const takesAnyArguments = (rule: Rule): boolean =>
  !rule.args?.length && !rule.exact && !rule.script && /^\^?(\.[*+])?$|^\^?\.[*+]\$$/.test(rule.argPattern ?? "");

/** Whether an allow rule covers every program. */
export function allowsEverything(rule: Rule): boolean {
  return /^(\*+|\/?\*{2,}(\/\*+)*)$/.test(rule.pattern ?? "") && !rule.name && takesAnyArguments(rule);
}

/** Whether an allow rule lets a shell, an interpreter or a launcher such as npx run whatever it is given. */
export function runsAnyCode(rule: Rule, disk: Disk): boolean {
  if (rule.pattern === undefined || !takesAnyArguments(rule)) return false;
  const { fixed, rest } = splitGlob(rule.pattern);
  const name = rule.name ?? nameOf(rule.pattern);
  if (["shell", "interpreter", "launcher"].includes(lookUp(name)?.kind ?? "")) return true;
  // `/opt/tools/*` names no program, so what is there decides.
  const isThere = (known: string): boolean => !/^\*+$/.test(rest) || !!disk.inspect(`${expand(fixed, disk)}/${known}`);
  return SHELLS_AND_INTERPRETERS.some((known) => matchGlob(name, known, true, new Budget()) && isThere(known));
}

/** Why a rule can match no command, on any machine. */
export function whyNeverMatches(rule: Rule, list: ListName, now: number): string | undefined {
  if (parseRule(rule, "allowlist").kind === "foreign") return "it was generated for a hash that sayso does not keep";
  if (rule.expiresAt !== undefined && Date.parse(rule.expiresAt) <= now) return `it lapsed at ${rule.expiresAt}`;
  const { rest } = splitGlob(rule.writes ?? "");
  if (/\/$|\/\/|\/\.\.?(\/|$)/.test(rest)) return "after a wildcard, a real path has no . or .. and no extra slash";
  if (/\{[^{}]*,[^{}]*\}/.test(rest)) return "a glob has no braces, so add one rule for each choice";
  // Deny and ask rules match by name, wherever the program lives.
  if (list !== "allowlist" || rule.pattern === undefined) return undefined;
  if (/^[^/]*\s|\s[*-][^/]*$/.test(rule.pattern)) return "a pattern names only the program, and this one has arguments";
  if (rule.pattern.includes("/") && !/^(\/|~\/|\*\*)/.test(rule.pattern)) {
    return "a pattern with a slash is compared with the whole path, so it must start with /, ~/ or **";
  }
  return undefined;
}

/** What the words of a rule would do, if they were a command. */
export function effectsOf(words: string[], disk: Disk, path: string, cwd = "/"): Effect[] {
  try {
    return analyse({ command: joinWords(words), cwd, path }, disk).effects;
  } catch (error) {
    if (!(error instanceof TooMuchWork || error instanceof TooDeep)) throw error;
    return [{ kind: "opaque", impact: "outward", does: [{ text: "it is too involved to check" }] }];
  }
}

/** Whether an allow rule names a wrapper such as `timeout`, which is passed over for the command that it runs. */
export function isSeenThrough({ pattern = "", args = [], exact }: Rule, disk: Disk, path: string): boolean {
  if (args.length === 0 || lookUp(pattern)?.kind !== "wrapper") return false;
  const effects = effectsOf([pattern, ...args, ...(exact ? [] : ["x"])], disk, path);
  return !effects.some((effect) => effect.kind === "run" && effect.name === pattern);
}

/** The first path in an allow rule that does not exist here. */
export function missingPath(rule: Rule, disk: Disk): string | undefined {
  const paths = [splitGlob(rule.pattern ?? "").fixed, rule.script, rule.cwd, rule.within].map((path) =>
    expand(path ?? "", disk),
  );
  return paths.find((path) => path.startsWith("/") && !disk.inspect(disk.resolve(path).path));
}

/** Where the fixed part of a rule's pattern really is, if a link leads elsewhere. */
export function linkTarget(rule: Rule, disk: Disk): string | undefined {
  const path = expand(splitGlob(rule.pattern ?? "").fixed, disk);
  const real = path.startsWith("/") ? disk.resolve(path).path : path;
  return real === path ? undefined : real;
}

export function expand(path: string, disk: Disk): string {
  return path.replace(/^~(?=\/|$)/, () => disk.host.home);
}
