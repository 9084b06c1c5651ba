// A rule as it is matched: of one kind, and with its paths resolved on the disk.
import type { Budget } from "../paths/budget.js";
import { expandHome, isWithin } from "../paths/disk.js";
import { matchGlob, splitGlob } from "../paths/glob.js";
import { ArgPattern } from "./arg-pattern.js";
import { canonicalHost } from "./host.js";
import type { PolicyRule } from "./policy-rule.js";
import type { ImpactRule, ProgramRule } from "./rule.js";
import type { Indexed } from "./rule-index.js";
import type { RulePaths } from "./rule-paths.js";

/** A path or a glob from a rule. `fixed` and `real` are its part before any wildcard, as written and as resolved. */
export interface PathPattern {
  fixed: string;
  real: string;
  rest: string;
}

export interface ResolvedProgram extends Indexed, Omit<ProgramRule, "argPattern"> {
  /** Where its `pattern` leads. */
  place?: PathPattern;
  argPattern?: ArgPattern;
}

export type ResolvedImpact = Indexed & ImpactRule;

export interface ResolvedWrites extends Indexed {
  kind: "writes";
  place: PathPattern;
}

export interface ResolvedReads extends Indexed {
  kind: "reads";
  place: PathPattern;
}

export type ResolvedAccess = ResolvedReads | (Indexed & { kind: "host" | "tool"; glob: string });

export interface ResolvedCommand extends Indexed {
  kind: "command";
  hash: string;
  cwd?: string;
}

export type ResolvedRule =
  | ResolvedProgram
  | ResolvedImpact
  | ResolvedWrites
  | ResolvedAccess
  | ResolvedCommand
  | (Indexed & { kind: "trust" | "foreign" });

/** Whether a real path fits the pattern. */
export function fits(path: string, { real, rest }: PathPattern, hidden: boolean, budget: Budget): boolean {
  if (!rest) return path === real;
  if (real === "") return matchGlob(rest, path, hidden, budget);
  if (path === real || !isWithin(path, real)) return false;
  return matchGlob(rest, path.slice(real === "/" ? 1 : real.length + 1), hidden, budget);
}

/** `readable` is false if the disk failed on the way to one of its paths, which then stands as it was written. */
export function resolveRule(source: PolicyRule, paths: RulePaths): { rule: ResolvedRule; readable: boolean } {
  let readable = true;
  const resolve = (written: string): string => {
    const path = expandHome(written, paths.home);
    // A grant holds real paths already, and must not follow a link that is put there later.
    const real = source.isGrant || !path.startsWith("/") ? path : paths.resolve(path);
    if (real === undefined) readable = false;
    return real ?? path;
  };
  const toPattern = (glob: string): PathPattern => {
    const { fixed, rest } = splitGlob(glob);
    return { fixed: expandHome(fixed, paths.home), real: resolve(fixed), rest };
  };
  const withPaths = ({ parsed }: PolicyRule): ResolvedRule => {
    switch (parsed.kind) {
      case "program":
        return {
          ...parsed,
          source,
          place: parsed.pattern === undefined ? undefined : toPattern(parsed.pattern),
          script: parsed.script && resolve(parsed.script),
          within: parsed.within && resolve(parsed.within),
          argPattern: parsed.argPattern === undefined ? undefined : new ArgPattern(parsed.argPattern),
        };
      case "impact":
        return { ...parsed, source, within: parsed.within && resolve(parsed.within) };
      case "writes":
      case "reads":
        return { kind: parsed.kind, source, place: toPattern(parsed.glob) };
      case "host":
        return { kind: "host", source, glob: canonicalHost(parsed.glob) };
      case "tool":
        return { kind: "tool", source, glob: parsed.glob };
      case "command":
        return { ...parsed, source, cwd: parsed.cwd && resolve(parsed.cwd) };
      default:
        return { kind: parsed.kind, source };
    }
  };
  const rule = withPaths(source);
  return { rule, readable };
}
