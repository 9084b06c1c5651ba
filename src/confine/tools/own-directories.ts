// Looks after the directories that stand in for the user's caches.
import { hash } from "node:crypto";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../base/duration.js";
import { isWithin, lineage, parentOf } from "../../paths/disk.js";
import { entriesOf, statOf } from "../files/look.js";
import { type Mount, mountAround } from "../files/mounts.js";
import { runProgram } from "../programs.js";

const UNUSED_MS = 30 * DAY;

/**
 * Bubblewrap follows a link that has taken the place of a mount point. Nothing can replace one while it is mounted on,
 * so each set of mount points gets a directory of its own, which no command ever sees without those mounts.
 */
export function withFixedMountPoints(all: Mount[]): Mount[] {
  const owned = all.filter(({ kind }) => kind === "own").map(({ path }) => `${path}/`);
  const below = all.filter(({ path }) => owned.some((start) => path.startsWith(start)));
  const held = below.map((mount) => ({ mount, holder: mountAround(parentOf(mount.path), all) }));
  // A link could be replaced in any case, and what can only be read shows through anyway.
  const needless = held.filter(({ mount: { kind }, holder }) => {
    return holder?.kind === "own" && (kind === "link" || (kind === "read" && holder.over));
  });
  return all.flatMap((mount): Mount[] => {
    if (needless.some((one) => one.mount === mount)) return [];
    const points = held.filter((one) => one.holder === mount && !needless.includes(one)).map((one) => one.mount.path);
    if (mount.kind !== "own" || points.length === 0) return [mount];
    const source = join(parentOf(mount.source), hash("sha256", JSON.stringify([mount.path, points])));
    const directories = new Set(points.flatMap((point) => lineage(parentOf(point))));
    const inside = [...directories].filter((path) => isWithin(path, mount.path));
    return inside.map((path) => ({ kind: "own", path, source: source + path.slice(mount.path.length) }));
  });
}

/** Removes the caches that no room has mounted for a month. They are moved first, so no command finds half of one. */
export async function pruneCaches(directory: string): Promise<void> {
  const [caches, trash] = [join(directory, "caches"), join(directory, "trash")];
  const below = (path: string): string[] => entriesOf(path).map(({ name }) => join(path, name));
  const isUnused = (path: string): boolean => (statOf(path)?.mtimeMs ?? 0) < Date.now() - UNUSED_MS;
  const unused = below(caches).flatMap((one) => (below(one).every(isUnused) ? one : below(one).filter(isUnused)));
  for (const [index, path] of unused.entries()) {
    mkdirSync(trash, { recursive: true });
    renameSync(path, join(trash, `${Date.now()}-${index}`));
  }
  // Go makes its modules' directories read-only.
  if (statOf(trash)) await runProgram(["sh", "-c", 'chmod -Rf u+rwX "$1"; rm -rf "$1"', "sh", trash]);
}
