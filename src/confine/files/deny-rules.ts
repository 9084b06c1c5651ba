// From the globs of deny rules to the paths that get a cover.
import { SECOND } from "../../base/duration.js";
import { childOf, isWithin } from "../../paths/disk.js";
import { splitGlob } from "../../paths/glob.js";
import { runProgram } from "../programs.js";
import type { Setting } from "../setting.js";
import { fitsGlob, mayFitBelow } from "./globs.js";
import { entriesOf, realPathOf, search, statOf } from "./look.js";

const MAX_SEARCHED = 500_000;
/** Confined code could have left a named pipe in the place of git's index. */
const GIT_WITHIN_MS = 10 * SECOND;

/** What a deny rule's glob names, in or around these places. */
export function deniedBy(glob: string, places: readonly string[]): string[] {
  const { fixed, rest } = splitGlob(glob);
  const base = fixed || "/";
  if (rest === "" || rest === "**") return [realPathOf(base) ?? base];
  const roots = new Set(places.flatMap((place) => (isWithin(place, base) ? place : isWithin(base, place) ? base : [])));
  const fits = (path: string): boolean => fitsGlob(path, fixed, rest.replace(/\/\*\*$/, ""), true);
  return [...roots].flatMap((root) => {
    if (root !== base && fits(root)) return [root];
    const { found, isWhole } = search(root, MAX_SEARCHED, (path, entry, depth) => {
      if (fits(path)) return "take";
      return mayFitBelow(rest, entry.name, depth) ? "enter" : "skip";
    });
    if (!isWhole) throw new Error(`${root} holds too many files to find those that the deny rule for ${glob} names`);
    return found.flatMap((path) => realPathOf(path) ?? []);
  });
}

/** What deny rules keep from being read. Git would take a hidden file for a changed one, so none that it tracks is hidden. */
export async function hiddenByRules({ profile }: Setting, places: readonly string[]): Promise<string[]> {
  let hidden = profile.deniedReads.flatMap((glob) => deniedBy(glob, places)).filter(statOf);
  for (const tree of [...profile.projects, ...profile.viewed]) {
    const inside = hidden.filter((path) => isWithin(path, tree));
    hidden = [...hidden.filter((path) => !inside.includes(path)), ...(await untracked(tree, inside))];
  }
  return hidden;
}

async function untracked(tree: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0 || !statOf(childOf(tree, ".git"))) return [...paths];
  const git = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "safe.directory=*"];
  const listing = runProgram([...git, "ls-files", "-z", "--", ...paths], { cwd: tree, timeout: GIT_WITHIN_MS });
  // If git cannot tell, all of them are hidden.
  const tracked = (await listing.catch(() => "")).split("\0").flatMap((name) => (name ? childOf(tree, name) : []));
  const rest = (path: string): string[] => {
    if (!tracked.some((file) => isWithin(file, path))) return [path];
    return entriesOf(path).flatMap(({ name }) => rest(childOf(path, name)));
  };
  return paths.flatMap(rest);
}
