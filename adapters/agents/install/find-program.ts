import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import which from "which";

/** Where PATH has this program. Symlinks are kept, since an upgrade moves their targets. */
export function findProgram(name: string): string | undefined {
  const path = pathDirectories().join(delimiter);
  // Given an empty path, `which` would search all of PATH, with its relative entries.
  if (!path) return undefined;
  return which.sync(name, { path, nothrow: true }) ?? undefined;
}

/** The absolute entries of PATH, in a form that can be saved. fnm's is a link that lasts only for one shell. */
export function pathDirectories(): string[] {
  const directories = (process.env.PATH ?? "").split(delimiter).filter((directory) => isAbsolute(directory));
  return directories.map((directory) =>
    directory.includes("/fnm_multishells/") && existsSync(directory) ? realpathSync(directory) : directory,
  );
}
