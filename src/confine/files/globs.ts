import { Budget } from "../../paths/budget.js";
import { childOf } from "../../paths/disk.js";
import { matchGlob } from "../../paths/glob.js";

/** What is in these was downloaded, or is git's. */
export const UNSEARCHED = new Set(["node_modules", ".git", ".venv"]);

/** Whether a path fits a glob that `splitGlob` has split. Without `hidden`, a leading dot must be spelled out. */
export function fitsGlob(path: string, fixed: string, rest: string, hidden: boolean): boolean {
  return matchGlob(rest, fixed === "" ? path : path.slice(childOf(fixed, "").length), hidden, new Budget());
}

/** Whether it is worth looking for the rest of a glob in a directory at this depth. */
export function mayFitBelow(rest: string, name: string, depth: number): boolean {
  return rest.includes("**") ? !UNSEARCHED.has(name) : depth < rest.split("/").length;
}
