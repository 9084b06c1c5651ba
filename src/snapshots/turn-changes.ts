// Which files a session's steps have changed, and from what to what.
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { ancestorsOf, below, toBytePath } from "./disk.js";
import { namesIn, snapshotsPath } from "./files.js";
import type { StepOwner } from "./standing.js";
import { StepLog, stepThatEnds, type UndoStep } from "./steps.js";
import type { ProjectStore } from "./store.js";
import { isGap, isLoss, isSame, type PathChange, type TreeChanges, type TreeEntry } from "./tree.js";
import { unhurried } from "./unhurried.js";

/** Oldest first, in every project. */
export async function stepsOf(
  stateDir: string,
  { agent = "main", session }: StepOwner,
  since = 0,
): Promise<UndoStep[]> {
  const folder = snapshotsPath(stateDir, "projects");
  const steps: UndoStep[] = [];
  for (const key of namesIn(folder)) {
    const all = new StepLog(join(folder, key, "steps")).readSince(since);
    steps.push(...all.filter((step) => step.agent === agent && step.session === session));
    await setImmediate();
  }
  return steps.sort((a, b) => a.at - b.at);
}

/** What the steps made of a file while nobody else touched it, with all that they found or left there. */
type FileStretch = PathChange & { known: (TreeEntry | undefined)[] };

/** By whole byte path. A file has several changes where somebody else changed it between two steps. */
export async function changesBy(steps: UndoStep[], stores: ProjectStore[]): Promise<Map<string, PathChange[]>> {
  const changesOf = new Map((await Promise.all(stores.map((store) => changesIn(store, steps)))).flat());
  const files = new Map<string, FileStretch[]>();
  for (const step of steps) {
    const changes: TreeChanges = changesOf.get(step) ?? new Map();
    const root = toBytePath(step.root);
    for await (const [path, change] of unhurried(changes)) {
      const [from, to] = [asFile(change.from), asFile(change.to)];
      if (isSame(from, to) || step.files?.includes(path) === false) continue;
      // What is in a directory neither comes nor goes when snapshots begin or cease to hold it.
      if (ancestorsOf(path).some((one) => isGap(changes.get(one)?.from) || isGap(changes.get(one)?.to))) continue;
      const stretches = files.get(below(root, path)) ?? [];
      const last = stretches.at(-1);
      // Steps may overlap, and then each sees some of the other's work.
      if (last && (isSame(last.to, to) || last.known.some((one) => isSame(one, from)))) {
        last.to = to;
        last.known.push(to);
      } else stretches.push({ from, to, known: [from, to] });
      files.set(below(root, path), stretches);
    }
  }
  for await (const [path, stretches] of unhurried(files)) {
    const lasting = stretches.filter(({ from, to }) => !isSame(from, to));
    if (lasting.length > 0) files.set(path, lasting);
    else files.delete(path);
  }
  return files;
}

/** A step that is still running has no snapshot after it, and is left out. */
async function changesIn({ root, objects }: ProjectStore, all: UndoStep[]): Promise<[UndoStep, TreeChanges][]> {
  const steps = all.filter((step) => step.root === root);
  const endOf = (step: UndoStep, index: number): string =>
    step.after ?? stepThatEnds(step, steps.slice(index + 1))?.before ?? step.before;
  const changes = await objects.changesOfEach(steps.map((step, index) => [step.before, endOf(step, index)]));
  return steps.map((step, index) => [step, changes[index] ?? new Map()]);
}

/** Directories, repositories and build products are not listed. What is too large to be held is. */
function asFile(entry?: TreeEntry): TreeEntry | undefined {
  return entry?.kind === "file" || entry?.kind === "link" || (isLoss(entry) && entry?.kind !== "git")
    ? entry
    : undefined;
}
