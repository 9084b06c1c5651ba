import { posix } from "node:path";
import { phrase } from "../model/phrase.js";
import type { Disk } from "./disk.js";
import type { Analysis } from "./effect.js";
import { Findings, type Scope } from "./findings.js";
import { SearchPath } from "./locate.js";
import { Walker } from "./walk.js";

export interface Invocation {
  command: string;
  cwd: string;
  /** The PATH that it will run with. */
  path: string;
}

/**
 * What a command would do under bash. `variables` are those that the requester probably has, besides HOME.
 * Throws `TooDeep` or `TooMuchWork` where it stops looking.
 */
export function analyse(
  { command, cwd, path }: Invocation,
  disk: Disk,
  variables: Record<string, string> = {},
): Analysis {
  const start = disk.resolve(cwd);
  const likely = new Map(Object.entries({ ...variables, HOME: disk.host.home, PWD: "." }));
  const findings = new Findings(disk, new SearchPath(path, disk), likely);
  // The shell's own idea of where it is may be either path.
  const directories = [...new Set([start.path, posix.resolve("/", cwd)])].map((logical) => ({
    logical,
    real: start.path,
  }));
  const scope: Scope = { directories, dialect: "bash", depth: 0 };
  if (!start.certain || !cwd.startsWith("/")) findings.opaque(scope, phrase`which directory ${cwd} is cannot be told`);
  new Walker(findings).follow(command, scope);
  const { analysis } = findings;
  // Every path was resolved on the disk as it is now, which such a write makes untrue.
  const stale = analysis.changes.find((change) => change.certain && disk.reliedOn.has(change.path));
  if (stale) findings.opaque(scope, phrase`it changes ${stale.path}, on which another of its parts depends`);
  analysis.blindRun ||= findings.dormantCode && analysis.effects.some((effect) => effect.kind === "opaque");
  return analysis;
}
