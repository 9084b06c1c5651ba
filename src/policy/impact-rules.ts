// What `impact` and `target` mean in an allowlist, with or without a program beside them.
import { type Impact, isGraver } from "../model/impact.js";
import type { Budget } from "../paths/budget.js";
import { isWithin } from "../paths/disk.js";
import { matchGlob } from "../paths/glob.js";
import { isProtected, type Projects } from "../paths/projects.js";
import type { Effect, RunEffect, Target, WriteEffect } from "../shell/effect.js";
import type { PolicyRule } from "./policy-rule.js";
import type { ResolvedImpact, ResolvedProgram } from "./resolved-rule.js";
import type { MatchContext } from "./rule-index.js";

/** `*` alone is any target. Otherwise it stops at a slash, as in a path. */
export function fitsTarget(glob: string, { name }: Target, budget: Budget): boolean {
  return glob === "*" || (name !== undefined && (glob === name || matchGlob(glob, name, true, budget)));
}

/** A look tells nobody anything, unless it is at an address. */
function isUntargeted({ target, impact }: RunEffect): boolean {
  return !target || (impact === "look" && target.kind !== "address");
}

/** Whether a run is within a rule's `impact` and `target`. */
export function isWithinLimits(rule: ResolvedProgram | ResolvedImpact, run: RunEffect, budget: Budget): boolean {
  const { impact, target } = rule;
  if (impact !== undefined && isGraver(run.impact, impact)) return false;
  if (target !== undefined) {
    if (run.target) return fitsTarget(target, run.target, budget);
    // With no target a tool acts on its default one, which is another. Only what is plainly lighter and local is covered too.
    return (
      target === "*" ||
      (impact !== undefined && isGraver(impact, run.impact) && !isGraver(run.impact, "work") && rule.source.isGrant)
    );
  }
  // A grant covers what its card showed, and that had no target. A person's own rule for a program takes any.
  const takesAny = impact === undefined || (rule.kind === "program" ? !rule.source.isGrant : isGraver(impact, "work"));
  return takesAny || isUntargeted(run);
}

/** Whether a rule that covers a run also covers the files that it reads, wherever they are. */
export function takesAnyFile({ rule: { impact }, isGrant }: PolicyRule): boolean {
  return impact === undefined || (!isGrant && isGraver(impact, "work"));
}

/** Whether a path is in the directory, or at the same place in one of its repository's worktrees. */
export function liesIn(path: string, directory: string, projects: Projects): boolean {
  return isWithin(path, directory) || isWithin(projects.inMainTree(path), directory);
}

function coversRun(rule: ResolvedImpact, run: RunEffect, { budget, projects }: MatchContext): boolean {
  const { within } = rule;
  // A name that finds no program may be an alias or a function.
  if ((!run.onPath && run.path === undefined) || !isWithinLimits(rule, run, budget)) return false;
  if (within === undefined || (run.impact === "look" && rule.impact === "work")) return true;
  const isOwn = (path: string): boolean => liesIn(path, within, projects);
  if (!run.directories.every(isOwn)) return false;
  return (
    isGraver(run.impact, "work") ||
    run.reaches.every((path) => isOwn(path) || projects.scratchAround(path) !== undefined)
  );
}

function coversWrite({ impact, within }: ResolvedImpact, write: WriteEffect, projects: Projects): boolean {
  if (within === undefined) return !isGraver(write.impact, impact);
  const limit: Impact = isGraver(impact, "outward") ? impact : "outward";
  if (impact === "look" || isGraver(write.impact, limit)) return false;
  if (projects.scratchAround(write.path) !== undefined && !isWithin(write.path, within))
    return !isGraver(write.impact, impact);
  // The write was rated for the request's own project, which need not be this one.
  const inMain = projects.inMainTree(write.path);
  const path = isWithin(inMain, within) ? inMain : write.path;
  const isOpen = isWithin(path, within) && !isProtected(write.spread === "glob" ? `${path}/*` : path, within);
  // A file on PATH would later pass for an installed program, in any project.
  return isOpen && (!write.onPath || /\/(node_modules|\.?venv)(\/|$)/.test(path));
}

/** Whether a rule that names no program covers an effect. */
export function coversByImpact(rule: ResolvedImpact, effect: Effect, context: MatchContext): boolean {
  if (effect.kind === "run") return coversRun(rule, effect, context);
  if (rule.target !== undefined) return false;
  if (effect.kind === "write") return coversWrite(rule, effect, context.projects);
  const { within } = rule;
  if (!effect.inlineIn || within === undefined || rule.impact === "look") return false;
  return effect.inlineIn.every((directory) => liesIn(directory, within, context.projects));
}
