// Which reads are only screened. An agent is there to read its project, so a card for each file would be needless.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { IN_HOME, isCredentialPath } from "../../../src/base/credential-names.js";
import { codeOf } from "../../../src/base/error.js";
import { homeDir } from "../../../src/base/state-dir.js";
import { isWithin } from "../../../src/paths/disk.js";

/** Whether the path leads into one of the projects, or to a place that `isOpen`, and not to a credential. */
export function isEverydayRead(path: string, projects: string[], isOpen?: (real: string) => boolean): boolean {
  const home = realPathOf(homeDir());
  // A directory that holds the home directory is no project.
  const roots = projects.map(realPathOf).filter((root) => !isWithin(home, root));
  return [path, resolve(path)].map(realPathOf).every((real) => {
    const root = roots.find((one) => isWithin(real, one));
    if (isCredentialPath(real, root ?? "")) return false;
    return root ? !IN_HOME.some((place) => isWithin(real, join(home, place))) : isOpen?.(real);
  });
}

/** A model often tries a file that is not there, which is no reason for a card. */
function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR") throw error;
    return join(realPathOf(dirname(path)), basename(path));
  }
}
