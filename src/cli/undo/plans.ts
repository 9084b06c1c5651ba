// One undo may concern several projects, of which one may lie in another.
import { lstatSync } from "node:fs";
import { below, isAtOrBelow, toBytePath } from "../../snapshots/disk.js";
import type { UndoChoices, UndoPlan } from "../../snapshots/plan.js";
import type { UndoStep } from "../../snapshots/steps.js";
import type { FoundStep } from "./choose.js";

export type ProjectPlan = FoundStep & UndoPlan & { undone: UndoStep[] };

const wholePath = ({ step }: FoundStep, path: string): string => below(toBytePath(step.root), path);

/** Outer projects come first, and no path is in two plans. A project in which nothing is to be done has no plan. */
export async function planAll(
  chosen: FoundStep[],
  choices: Omit<UndoChoices, "paths"> & { all?: boolean },
): Promise<ProjectPlan[]> {
  const plans: ProjectPlan[] = [];
  const planned = new Set<string>();
  for (const found of chosen.toSorted((a, b) => a.step.root.length - b.step.root.length)) {
    const plan = { ...found, ...(await found.undoing.plan(found.step, { ...choices, paths: found.paths })) };
    for (const path of [...plan.changes.keys()]) {
      if (planned.has(wholePath(found, path))) plan.changes.delete(path);
      else planned.add(wholePath(found, path));
    }
    if (plan.changes.size + plan.left.size > 0) plans.push(plan);
  }
  return plans;
}

/** The words for the paths of which the plans say nothing, and whether each of them is there at all. */
export function unplanned(named: Map<string, string>, plans: ProjectPlan[]): { word: string; exists: boolean }[] {
  const paths = plans.flatMap((plan) =>
    [...plan.changes.keys(), ...plan.left.keys()].map((path) => wholePath(plan, path)),
  );
  return [...named]
    .filter(([, real]) => !paths.some((path) => isAtOrBelow(path, toBytePath(real))))
    .map(([word, real]) => ({ word, exists: lstatSync(real, { throwIfNoEntry: false }) !== undefined }));
}
