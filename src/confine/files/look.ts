// Looks at the host's disk before each command, so it reads again only the directories that have changed.
import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats } from "node:fs";
import { codeOf } from "../../base/error.js";
import { childOf } from "../../paths/disk.js";

const MAX_LISTINGS = 20_000;
/** A directory's time is coarse, so a listing of one that has just changed may already be stale. */
const SETTLED_MS = 20;
/** A confined command has the keeper's rights, so it finds no more there than the keeper does. */
const OUT_OF_REACH = new Set(["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EACCES", "ESRCH"]);

const listings = new Map<string, { stamp: string; entries: Dirent[] }>();

export function ifReachable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (OUT_OF_REACH.has(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export const statOf = (path: string): Stats | undefined =>
  ifReachable(() => lstatSync(path, { throwIfNoEntry: false }));

/** Undefined if nothing is there. */
export const realPathOf = (path: string): string | undefined =>
  statOf(path) && ifReachable(() => realpathSync.native(path));

/** Tells a file from a later one in its place, which may get the same inode. */
export const identityFrom = ({ ino, birthtimeMs }: Stats): string => `${ino} ${birthtimeMs}`;

/** The identity of the file or directory at a path. A link has none. */
export function identityOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && !stats.isSymbolicLink() ? identityFrom(stats) : undefined;
}

export function entriesOf(directory: string): Dirent[] {
  const stats = statOf(directory);
  if (!stats?.isDirectory()) return [];
  const stamp = `${stats.ino} ${stats.ctimeMs}`;
  const known = listings.get(directory);
  if (known?.stamp === stamp) return known.entries;
  const entries = ifReachable(() => readdirSync(directory, { withFileTypes: true })) ?? [];
  if (listings.size >= MAX_LISTINGS) listings.clear();
  if (Date.now() - stats.ctimeMs > SETTLED_MS) listings.set(directory, { stamp, entries });
  return entries;
}

/** `take`: the path is found, and all below it goes with it. `enter`: look inside, if it is a directory. */
export type Visitor = (path: string, entry: Dirent, depth: number) => "take" | "enter" | "skip";

/** Goes through a directory, nearest entries first, and follows no link. `isWhole` is false if it stopped at the limit. */
export function search(root: string, maxEntries: number, visit: Visitor): { found: string[]; isWhole: boolean } {
  const found: string[] = [];
  const queue = [{ directory: root, depth: 1 }];
  let left = maxEntries;
  for (const { directory, depth } of queue) {
    for (const entry of entriesOf(directory)) {
      if (--left < 0) return { found, isWhole: false };
      const path = childOf(directory, entry.name);
      const step = visit(path, entry, depth);
      if (step === "take") found.push(path);
      else if (step === "enter" && entry.isDirectory()) queue.push({ directory: path, depth: depth + 1 });
    }
  }
  return { found, isWhole: true };
}
