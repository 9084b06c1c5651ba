import { existsSync, realpathSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** Where PATH has this program. Symlinks are kept, since an upgrade moves their targets. */
export function findProgram(name: string): string | undefined {
  return pathDirectories()
    .map((directory) => join(directory, name))
    .find(isProgram);
}

/** The absolute entries of PATH, in a form that can be saved. fnm's is a link that lasts only for one shell. */
export function pathDirectories(): string[] {
  const directories = (process.env.PATH ?? "").split(delimiter).filter((directory) => isAbsolute(directory));
  return directories.map((directory) =>
    directory.includes("/fnm_multishells/") && existsSync(directory) ? realpathSync(directory) : directory,
  );
}

function isProgram(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
