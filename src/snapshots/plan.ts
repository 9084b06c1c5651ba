// Works out what an undo does. Pure.
import { ancestorsOf, isAtOrBelow } from "./disk.js";
import { isGap, isSame, type Tree, type TreeChanges, type TreeEntry } from "./tree.js";

/**
 * Why a path stays as it is.
 * `changed`: something other than a command has changed it since. `unsaved`: no snapshot holds what would be overwritten.
 * `lost`: no snapshot holds what was there. `made`: it is new, and no snapshot holds it. `blocked`: other files are in the way.
 */
export type WhyLeft = "changed" | "unsaved" | "lost" | "made" | "blocked";

export interface UndoPlan {
  /** From what is there now, to what was there. */
  changes: TreeChanges;
  left: Map<string, WhyLeft>;
}

export interface UndoChoices {
  /** Only these paths, and what is below them. */
  paths: string[];
  /** Overwrite what is `changed` or `unsaved`. */
  force?: boolean;
}

const isDirectory = (entry?: TreeEntry): boolean => entry?.kind === "directory";

/** `history` is what each step changed, from the one whose snapshot is `then` to the last. */
export function planUndo(history: TreeChanges[], then: Tree, now: Tree, { paths, force }: UndoChoices): UndoPlan {
  const plan: UndoPlan = { changes: new Map(), left: new Map() };
  for (const [path, { wanted, known, wasDisturbed }] of trace(history)) {
    const present = now.get(path);
    const isWayThere = isDirectory(wanted) && !isDirectory(present) && paths.some((one) => isAtOrBelow(one, path));
    if (!isWayThere && !paths.some((one) => isAtOrBelow(path, one))) continue;
    const isHidden = ancestorsOf(path).some((one) => isGap(now.get(one)));
    if (isSame(present, wanted)) continue;
    if (isGap(wanted)) plan.left.set(path, "lost");
    else if (isGap(present) && !wanted) plan.left.set(path, "made");
    else if ((isGap(present) || isHidden) && !force) plan.left.set(path, "unsaved");
    else if ((wasDisturbed || !known.some((one) => isSame(one, present))) && !force) plan.left.set(path, "changed");
    else plan.changes.set(path, { from: present, to: wanted });
  }
  keepFullDirectories(plan, now);
  makeWays(plan, then, now);
  return plan;
}

interface Trail {
  /** What was at the path before the first step that changed it. */
  wanted?: TreeEntry;
  /** All that the steps found or left there. Steps may overlap, so their order says no more than that. */
  known: (TreeEntry | undefined)[];
  /** Something else changed it between two steps. */
  wasDisturbed?: boolean;
}

function trace(history: TreeChanges[]): Map<string, Trail> {
  const trails = new Map<string, Trail>();
  for (const changes of history) {
    for (const [path, { from, to }] of changes) {
      // What comes to light in a directory that had been left out is not new.
      if (ancestorsOf(path).some((one) => isGap(changes.get(one)?.from))) continue;
      const trail = trails.get(path) ?? { wanted: from, known: [from] };
      if (!trail.known.some((one) => isSame(one, from))) trail.wasDisturbed = true;
      trail.known.push(to);
      trails.set(path, trail);
    }
  }
  return trails;
}

/** A directory goes only if all that is in it does. */
function keepFullDirectories({ changes, left }: UndoPlan, now: Tree): void {
  const staying = [...now.keys()].filter((path) => !changes.has(path) || changes.get(path)?.to);
  for (const directory of new Set(staying.flatMap(ancestorsOf))) {
    const change = changes.get(directory);
    if (!change || isDirectory(change.to)) continue;
    changes.delete(directory);
    if (change.to) left.set(directory, "blocked");
  }
}

/** What is put back needs directories around it, and a link will not do. */
function makeWays({ changes, left }: UndoPlan, then: Tree, now: Tree): void {
  const finalOf = (path: string): TreeEntry | undefined => (changes.has(path) ? changes.get(path)?.to : now.get(path));
  for (const [path] of [...changes].filter(([, { to }]) => to)) {
    const way = ancestorsOf(path).filter((one) => !isDirectory(finalOf(one)));
    if (way.some((one) => finalOf(one) || changes.has(one))) {
      changes.delete(path);
      left.set(path, "blocked");
      continue;
    }
    for (const one of way) {
      changes.set(one, {
        to: isDirectory(then.get(one)) ? then.get(one) : { kind: "directory", mode: 0o700, blob: "" },
      });
    }
  }
}
