// What the disk looked like at the last snapshot. It only saves work: without it, every file is read again.
import { lstatSync, readFileSync, type Stats } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { below, forFs } from "./disk.js";
import { replaceFile } from "./files.js";
import type { Sighting } from "./survey.js";
import { isGap, storedName } from "./tree.js";

const STAMP_LENGTH = 4;
/** In place of a time: the path changed so lately that its time could hide another change, or it is not watched. */
const [UNSETTLED, UNWATCHED] = [-1, -2];
/** How long a file system may give changes the same time. Some count only whole seconds, or pairs of them. */
const TICK_MS = { fine: 20, coarse: 2020 };

/** Its lists are joined or packed, since it is loaded before every command. */
export interface LastSeen {
  tree: string;
  /** The stamps of the repository that held the tree. */
  objects: string[];
  paths: string;
  storedNames: Uint8Array;
  stamps: Float64Array;
}

export function loadSeen(file: string): LastSeen | undefined {
  try {
    return deserialize(readFileSync(file));
  } catch {
    return undefined;
  }
}

export const saveSeen = (file: string, seen: LastSeen): void => replaceFile(file, serialize(seen));

export function describeSightings(found: Sighting[], startedAt: number): Omit<LastSeen, "tree" | "objects"> {
  const stamps = new Float64Array(found.length * STAMP_LENGTH);
  for (const [index, { stats, kind }] of found.entries()) {
    const { ctimeMs, mtimeMs, ino, size } = stats;
    const isSettled = ctimeMs < startedAt - (ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine);
    const isWatched = !stats.isDirectory() || !isGap({ kind }) || kind === "unreadable" || kind === "moving";
    stamps.set([isWatched ? (isSettled ? ctimeMs : UNSETTLED) : UNWATCHED, mtimeMs, ino, size], index * STAMP_LENGTH);
  }
  const storedNames = Buffer.from(found.map((one) => storedName(one.path, one)).join("\n"));
  return { paths: found.map(({ path }) => path).join("\0"), storedNames, stamps };
}

/** The place of each name that the tree holds. */
export function placesIn(seen: LastSeen | undefined): Map<string, number> {
  const names = seen?.storedNames.length ? Buffer.from(seen.storedNames).toString().split("\n") : [];
  return new Map(names.map((name, index) => [name, index]));
}

export function isAsSeen({ stamps }: LastSeen, index: number, stats: Stats | undefined): boolean {
  const at = index * STAMP_LENGTH;
  if (!stats || stamps[at] !== stats.ctimeMs) return false;
  return stamps[at + 1] === stats.mtimeMs && stamps[at + 2] === stats.ino && stamps[at + 3] === stats.size;
}

/** A directory's time changes with its names, so no directory has to be listed to tell this. */
export function isAllAsSeen(seen: LastSeen, top: string): boolean {
  const holds = (path: string, index: number): boolean =>
    seen.stamps[index * STAMP_LENGTH] === UNWATCHED || isAsSeen(seen, index, lstatSync(forFs(below(top, path))));
  try {
    return seen.paths.split("\0").every(holds);
  } catch {
    return false;
  }
}
