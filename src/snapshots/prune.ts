// Keeps the stores within their age and size.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { DAY, HOUR } from "../base/duration.js";
import { ageOf, namesIn, replaceFile, snapshotsPath } from "./files.js";
import { LIMITS } from "./limits.js";
import { alone } from "./lock.js";
import { StepLog, type UndoStep } from "./steps.js";
import { ProjectStore } from "./store.js";

/** Each snapshot that finds a change adds a pack, and git slows down with their number. */
const MOST_PACKS = 50;
/** Steps are dropped so many at a time, since each time costs a new pack. */
const SPARE_STEPS = 100;

/** Every project's steps, by the name of its store. */
export function allSteps(stateDir: string): Map<string, UndoStep[]> {
  const folder = snapshotsPath(stateDir, "projects");
  return new Map(namesIn(folder).map((key) => [key, new StepLog(join(folder, key, "steps")).read()]));
}

export function isOvergrown({ objects, steps }: ProjectStore): boolean {
  return objects.packCount > MOST_PACKS || steps.count > LIMITS.keptSteps || objects.bytes > LIMITS.storeBytes;
}

/** Drops the steps that are too old or too many, and then the older half for as long as the store is too large. */
export async function prune(store: ProjectStore): Promise<void> {
  const young = store.steps.read().filter(({ at }) => at > Date.now() - LIMITS.keptMs);
  let kept = young.length > LIMITS.keptSteps ? young.slice(SPARE_STEPS - LIMITS.keptSteps) : young;
  if (kept.length === 0) return rmSync(store.folder, { recursive: true, force: true });
  for (;;) {
    store.steps.keepOnly(kept);
    await store.repack();
    if (store.objects.bytes <= LIMITS.storeBytes || kept.length === 1) return;
    kept = kept.slice(kept.length >> 1);
  }
}

/** Prunes every store, those of projects that nobody works in any more too. It does so once an hour, however often it is called. */
export async function sweep(stateDir: string, signal?: AbortSignal): Promise<void> {
  const stores = snapshotsPath(stateDir, "projects");
  if (ageOf(snapshotsPath(stateDir, "swept")) < HOUR || namesIn(stores).length === 0) return;
  replaceFile(snapshotsPath(stateDir, "swept"), "");
  for (const [folder, keptMs] of [
    ["open", DAY],
    ["turns", LIMITS.keptMs],
    ["trouble", LIMITS.keptMs],
  ] as const) {
    const files = namesIn(snapshotsPath(stateDir, folder)).map((name) => join(snapshotsPath(stateDir, folder), name));
    for (const file of files) if (ageOf(file) > keptMs) rmSync(file, { force: true });
  }

  const lastUseOf = (steps: UndoStep[]): number => steps.at(-1)?.at ?? 0;
  let bytes = 0;
  for (const [key, steps] of [...allSteps(stateDir)].sort(([, a], [, b]) => lastUseOf(b) - lastUseOf(a))) {
    const [oldest] = steps;
    const store = oldest && new ProjectStore(stateDir, oldest.root, signal);
    const tidy = async (): Promise<void> => {
      // A store that was used while this waited is left for the next sweep.
      if (lastUseOf(new StepLog(join(stores, key, "steps")).read()) !== lastUseOf(steps)) return;
      bytes += store?.objects.bytes ?? 0;
      if (!store || bytes > LIMITS.allStoresBytes) rmSync(join(stores, key), { recursive: true, force: true });
      else if (oldest.at <= Date.now() - LIMITS.keptMs) await prune(store);
    };
    // One store's failure must not keep the others from being pruned.
    await alone(snapshotsPath(stateDir, "locks"), key, tidy, signal).catch(() => undefined);
  }
}
