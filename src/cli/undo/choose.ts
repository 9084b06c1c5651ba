// Finds the steps that a person means, from where they stand and the words that they gave.
import { join, resolve } from "node:path";
import { localHost } from "../../base/local-host.js";
import { Budget } from "../../paths/budget.js";
import { Disk, isWithin, nameOf, parentOf } from "../../paths/disk.js";
import { Projects } from "../../paths/projects.js";
import { isAtOrBelow, toBytePath } from "../../snapshots/disk.js";
import { allSteps } from "../../snapshots/prune.js";
import type { UndoStep } from "../../snapshots/steps.js";
import { isGap, isLoss, type PathChange } from "../../snapshots/tree.js";
import { Undoing } from "../../snapshots/undoing.js";

export interface FoundStep {
  step: UndoStep;
  undoing: Undoing;
  /** The byte paths in its project that were asked for. The empty one is all of it. */
  paths: string[];
  /** Those in which it must have changed something, to be chosen without its id. */
  scope: string[];
}

/** Newest first. Without an id, the steps of the project around `cwd`, and of the repositories around it and in it. */
export function findSteps(stateDir: string, cwd: string, words: string[]): { id?: string; candidates: FoundStep[] } {
  const stores = [...allSteps(stateDir).values()];
  const id = stores.flat().find((step) => step.id === words[0])?.id;
  const disk = new Disk(localHost, new Budget());
  // A path that is a link means the link, and not what it leads to.
  const real = (word: string, whole = resolve(cwd, word)): string =>
    join(disk.resolve(parentOf(whole)).path, nameOf(whole));
  const named = words.slice(id ? 1 : 0).map((word) => real(word));
  const projects = new Projects(disk, cwd);
  const workTree = projects.workTreeOf(cwd);

  const candidates = stores.flatMap((steps): FoundStep[] => {
    const root = steps[0]?.root;
    if (root === undefined) return [];
    const inProject = (paths: string[]): string[] =>
      paths.flatMap((path) =>
        isWithin(root, path) ? "" : isWithin(path, root) ? toBytePath(path.slice(root.length + 1)) : [],
      );
    const paths = named.length > 0 ? inProject(named) : [""];
    const nearby = !workTree && isWithin(cwd, root) ? [""] : inProject(projects.own ? [projects.own] : []);
    const scope = id || named.length > 0 ? paths : nearby;
    const undoing = new Undoing(stateDir, root, steps);
    const meant = scope.length > 0 ? steps.filter((step) => !id || step.id === id) : [];
    return meant.map((step) => ({ step, undoing, paths, scope }));
  });
  return { id, candidates: candidates.sort((a, b) => b.step.at - a.step.at) };
}

/** Making or clearing a build product changes nobody's work. */
const matters = ({ from, to }: PathChange): boolean => (from ? !isGap(from) || isLoss(from) : !isGap(to));

/** The paths in scope that the step changed. */
export async function changedBy({ step, undoing, scope }: FoundStep): Promise<string[]> {
  const changes = [...(await undoing.changesOf(step))];
  return changes.flatMap(([path, change]) =>
    matters(change) && scope.some((top) => isAtOrBelow(path, top)) ? path : [],
  );
}

/** The last step that changed anything, in each project that it ran in. */
export async function lastThatChanged(candidates: FoundStep[]): Promise<FoundStep[]> {
  for (const candidate of candidates) {
    if ((await changedBy(candidate)).length > 0) return candidates.filter(({ step }) => step.id === candidate.step.id);
  }
  return [];
}
