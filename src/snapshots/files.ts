// The small files that say what the stores hold. One that is missing or damaged counts as absent.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

type Folder = "projects" | "locks" | "open" | "turns" | "trouble" | "swept";

export const snapshotsPath = (stateDir: string, folder: Folder): string => join(stateDir, "snapshots", folder);

export function namesIn(directory: string): string[] {
  try {
    // A hook mostly finds no such directory, and an exception would cost it more than this check.
    return existsSync(directory) ? readdirSync(directory).sort() : [];
  } catch {
    return [];
  }
}

export const ageOf = (file: string): number => Date.now() - (lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);

export function readRecord<T>(file: string): Partial<T> {
  try {
    return { ...JSON.parse(readFileSync(file, "utf8")) };
  } catch {
    return {};
  }
}

/** Writes the file whole or not at all. */
export function replaceFile(file: string, content: string | Buffer): void {
  const temporary = join(dirname(file), `.${process.pid}.tmp`);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(temporary, content, { mode: 0o600 });
    renameSync(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}
