import { isCredentialName } from "../../base/credential-names.js";
import { isGenerated } from "../../base/generated.js";
import { phrase } from "../../model/phrase.js";
import { isWithin, nameOf } from "../../paths/disk.js";
import { isProtected, type Projects } from "../../paths/projects.js";
import type { Gravity, WriteEffect } from "../effect.js";

export interface Written extends Pick<WriteEffect, "path" | "spread"> {
  /** With `glob`, how the files were named. */
  shown?: string;
  /** It deletes what no build and no checkout brings back. */
  losesData?: boolean;
  /** `lose`: all that is below the path is removed or changed. */
  action: "write" | "make" | "delete" | "lose";
}

const VERBS = { write: "writes", make: "makes the directory", delete: "deletes", lose: "deletes" };

const DATABASE_FILE = /\.(db|sqlite3?|db3|duckdb|mdb|rdb|aof|realm)(-wal)?$/i;
const THROWAWAY = /(^|[._-])(test|tmp|temp|cache|thumbs)([._-]|$)/i;

/** Whether a file of this name is a database, a key or the state of some infrastructure. Git holds none of them. */
export function isIrreplaceable(path: string): boolean {
  const name = nameOf(path);
  return (DATABASE_FILE.test(name) || (isCredentialName(name) && name !== ".npmrc")) && !THROWAWAY.test(name);
}

/** A write is work in its project and in scratch. Removing a directory is graver, unless a build would make it again. */
export function rateWrite({ path, spread, shown, action, losesData }: Written, projects: Projects): Gravity {
  const scratch = projects.scratchAround(path);
  const inMain = scratch === undefined ? projects.inMainTree(path) : path;
  const project =
    projects.own !== undefined && projects.isIn(path, projects.own) ? projects.inMainTree(projects.own) : undefined;
  const root = scratch ?? project;
  // Files that a glob names in the root are not the root itself.
  const place = spread === "glob" ? `${inMain}/*` : inMain;
  const isOpen = root !== undefined && isWithin(inMain, root) && !isProtected(place, root);
  const own = projects.own !== undefined && isWithin(path, projects.own) && path !== projects.own;
  const name = shown ?? (own ? path.slice((projects.own?.length ?? 0) + 1) : path);
  const outside = root === undefined ? phrase`, outside the project` : [];
  if (action === "lose") {
    const isSpare = isOpen && (scratch === undefined ? isGenerated(inMain, root) : path !== scratch);
    return { impact: isSpare ? "work" : "destroy", does: phrase`deletes ${name} with all that is in it${outside}` };
  }
  if (losesData && scratch === undefined && !isGenerated(place, root ?? "")) {
    return { impact: "destroy", does: phrase`deletes ${name} for good${outside}` };
  }
  const verb = spread === "tree" ? "writes files in" : VERBS[action];
  return { impact: isOpen ? "work" : "outward", does: phrase`${[{ text: verb }]} ${name}${outside}` };
}
