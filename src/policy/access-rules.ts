// Rules for what is neither run nor written: `reads`, `host` and `tool`.
import type { Budget } from "../shell/budget.js";
import { isWithin } from "../shell/disk.js";
import type { Gravity } from "../shell/effect.js";
import { matchGlob } from "../shell/glob.js";
import { fits, type ResolvedAccess, type ResolvedReads } from "./resolved-rule.js";
import type { MatchContext } from "./rule-index.js";

/** One thing that an action reaches. Its kind is the field of the rules that can name it. */
export interface Access extends Gravity {
  kind: "reads" | "host" | "tool";
  /** A real path, a host, or a tool as `server/name`. */
  name: string;
  /** All that is below the path may be read. */
  directory?: boolean;
  /** It is a credential, or where it leads cannot be told. Only a person's rule for this very path covers it. */
  sensitive?: boolean;
}

/** `*` alone is any name. Otherwise it stops at the slash after a server. */
function fitsName(glob: string, name: string, budget: Budget): boolean {
  return glob === "*" || matchGlob(glob, name, true, budget);
}

/** A directory stands for itself and all that is below it, with or without a final `**`. */
function fitsPath({ place }: ResolvedReads, path: string, hidden: boolean, budget: Budget): boolean {
  const tree = { ...place, rest: place.rest || "**" };
  return (tree.rest === "**" && path === place.real) || fits(path, tree, hidden, budget);
}

/** A project's rules hold in its worktrees too. */
function pathsOf({ name }: Access, { projects }: MatchContext): string[] {
  return [...new Set([name, projects.inMainTree(name)])];
}

export function coversAccess(rule: ResolvedAccess, access: Access, context: MatchContext): boolean {
  if (rule.kind !== "reads") return fitsName(rule.glob, access.name, context.budget);
  if (access.sensitive) return !rule.source.isGrant && !rule.place.rest && rule.place.real === access.name;
  return pathsOf(access, context).some((path) => fitsPath(rule, path, false, context.budget));
}

/** Whether a deny or ask rule `surely` matches, or else could: reading a directory may read what is below it. */
export function stopsAccess(rule: ResolvedAccess, access: Access, surely: boolean, context: MatchContext): boolean {
  if (rule.kind !== "reads") {
    // These rules match widely, so a server's name alone, or a tool's, is enough.
    const names = new Set([access.name, ...access.name.split("/")]);
    return [...names].some((name) => fitsName(rule.glob, name, context.budget));
  }
  return pathsOf(access, context).some((path) => {
    if (fitsPath(rule, path, true, context.budget)) return true;
    return !surely && !!access.directory && rule.place.real !== "" && isWithin(rule.place.real, path);
  });
}
