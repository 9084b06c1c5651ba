import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Disk } from "../../../src/paths/disk.js";

/** The project that a folder such as `.cursor` belongs to. The user's own folder, and one of another name, have none. */
export function projectOf(folder: string, name: string, userDir: string, disk: Disk): string | undefined {
  const path = resolve(folder);
  if (basename(path) !== name || isSamePlace(path, userDir, disk)) return undefined;
  return disk.resolve(dirname(path)).path;
}

export function isSamePlace(one: string, other: string, disk: Disk): boolean {
  return disk.resolve(resolve(one)).path === disk.resolve(resolve(other)).path;
}

/** In the order in which the agents load them. */
export function filesIn(folder: string, ending: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}
