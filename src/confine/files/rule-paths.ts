// From the globs of rules to the paths that can be mounted. A mount is never wider than its rule.
import { type Dirent, mkdirSync } from "node:fs";
import { Budget } from "../../paths/budget.js";
import { childOf, isWithin } from "../../paths/disk.js";
import { matchGlob, splitGlob } from "../../paths/glob.js";
import { IN_HOME, isCredentialPath } from "../../shell/secrets/credential-names.js";
import { entriesOf, ifReachable, realPathOf, search, statOf } from "./look.js";

export const MAX_SEARCHED = 50_000;
const MAX_SEARCHED_FOR_DENY_RULE = 500_000;
const MAX_MATCHES = 200;
/** What is in these was downloaded, or is git's. */
const UNSEARCHED = new Set(["node_modules", ".git", ".venv"]);
/** A listing that has not changed gives the same entries again, so their names are judged once. */
const judged = new WeakMap<Dirent, boolean>();

function matches(fixed: string, rest: string, path: string, hidden: boolean): boolean {
  return matchGlob(rest, fixed === "" ? path : path.slice(childOf(fixed, "").length), hidden, new Budget());
}

/** The real files and directories that an allow rule's glob opens. Home itself stays closed, with its dotfiles. */
export function openedBy(glob: string, access: "read" | "write", home: string): string[] {
  const { fixed, rest } = splitGlob(glob);
  if (rest === "**" && isWithin(home, fixed || "/")) {
    const open = entriesOf(home).filter((entry) => !entry.name.startsWith(".") && !entry.isSymbolicLink());
    return open.map(({ name }) => childOf(home, name));
  }
  if (rest === "**" && access === "write") ifReachable(() => mkdirSync(fixed, { recursive: true }));
  // The judge has resolved the links that a rule may follow. Any other was put there later.
  if (realPathOf(fixed) !== fixed) return [];
  if (rest === "**") return [fixed];
  if (rest === "") return statOf(fixed)?.isFile() ? [fixed] : [];
  const { found } = search(fixed, MAX_SEARCHED, (path, entry, depth) => {
    if (entry.isFile()) return matches(fixed, rest, path, access === "read") ? "take" : "skip";
    return mayMatchBelow(rest, entry, depth) ? "enter" : "skip";
  });
  return found.slice(0, MAX_MATCHES);
}

function mayMatchBelow(rest: string, { name }: Dirent, depth: number): boolean {
  return rest.includes("**") ? !UNSEARCHED.has(name) : depth < rest.split("/").length;
}

/** The credentials at or below a path that a rule opens. Undefined if it holds too much to go through. */
export function credentialsIn(root: string, home: string): string[] | undefined {
  const inHome = IN_HOME.map((name) => childOf(home, name));
  if (isCredentialPath(root) || inHome.some((place) => isWithin(root, place))) return [root];
  const { found, isWhole } = search(root, MAX_SEARCHED, (path, entry) => {
    // A directory of source code may well be called `token`, so only its files go by their names.
    if (entry.isDirectory()) return UNSEARCHED.has(entry.name) ? "skip" : "enter";
    if (!judged.has(entry)) judged.set(entry, isCredentialPath(path));
    return judged.get(entry) ? "take" : "skip";
  });
  return isWhole ? [...found, ...inHome.filter((place) => isWithin(place, root))] : undefined;
}

/** What a deny rule's glob names, in or around these places. */
export function deniedBy(glob: string, places: readonly string[]): string[] {
  const { fixed, rest } = splitGlob(glob);
  if (rest === "" || rest === "**") return [realPathOf(fixed || "/") ?? fixed];
  const base = fixed || "/";
  const roots = new Set(places.flatMap((place) => (isWithin(place, base) ? place : isWithin(base, place) ? base : [])));
  const whole = rest.replace(/\/\*\*$/, "");
  return [...roots].flatMap((root) => {
    const { found, isWhole } = search(root, MAX_SEARCHED_FOR_DENY_RULE, (path, entry, depth) => {
      if (matches(fixed, whole, path, true)) return "take";
      return mayMatchBelow(rest, entry, depth) ? "enter" : "skip";
    });
    if (!isWhole) throw new Error(`${root} holds too many files to find those that the deny rule for ${glob} names`);
    return matches(fixed, whole, root, true) ? [root] : found.flatMap((path) => realPathOf(path) ?? []);
  });
}
