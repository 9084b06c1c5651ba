import { MAX_NESTING, TooDeep } from "./budget.js";
import type { Disk } from "./disk.js";
import type { Analysis, Arg, Effect, Phrase } from "./effect.js";
import type { SearchPath } from "./locate.js";
import type { Dialect } from "./word.js";

/** A directory that the shell may be in. `cd ..` goes by the logical path, and all else by the real one. */
export interface Directory {
  logical: string;
  real: string;
}

/** Where a part of a command runs. */
export interface Scope {
  directories: Directory[];
  dialect: Dialect;
  depth: number;
  /** Standard input, if the command says what it is. */
  input?: { text: Arg } | { file: Arg };
  /**
   * Set for code that is only searched, for deny rules and the guard: it has no effects of its own. With `perhaps`
   * it may be no code at all, so what cannot be read in it means nothing.
   */
  searched?: "surely" | "perhaps";
  /** Among the arguments of a program that carries a command, each of which is tried as its start. */
  carried?: boolean;
}

export function deeper(scope: Scope, changes: Partial<Scope> = {}): Scope {
  if (scope.depth >= MAX_NESTING) throw new TooDeep();
  return { ...scope, ...changes, depth: scope.depth + 1 };
}

export function realDirectories({ directories }: Scope): string[] {
  return [...new Set(directories.map((directory) => directory.real))];
}

/** What has been found in a command so far. */
export class Findings {
  readonly analysis: Analysis = {
    effects: [],
    calls: [],
    changes: [],
    mentions: [],
    inline: [],
    scripts: new Set(),
    blindRun: false,
    blindWrite: false,
    grantable: "effects",
  };
  /** The directories that the command makes. */
  readonly made = new Set<string>();
  /** Whether a program has run that may have made files which are not on the disk yet. */
  busy = false;
  /** Whether a literal word holds a substitution that bash would run if it came to evaluate the word. */
  dormantCode = false;
  private readonly seen = new Set<string>();

  constructor(
    readonly disk: Disk,
    readonly searchPath: SearchPath,
    /** What variables probably hold. */
    readonly variables: Map<string, string>,
  ) {}

  add(scope: Scope, effect: Effect): void {
    if (scope.searched) return;
    if (effect.kind !== "run") {
      const key = effect.kind === "write" ? effect.path : effect.why.map((part) => part.text).join(" ");
      if (this.seen.has(key)) return;
      this.seen.add(key);
    }
    this.analysis.effects.push(effect);
  }

  opaque(scope: Scope, why: Phrase): void {
    this.add(scope, { kind: "opaque", why });
  }

  blind(scope: Scope, what: "blindRun" | "blindWrite"): void {
    if (scope.searched !== "perhaps") this.analysis[what] = true;
  }

  limitGrant(scope: Scope, to: "command" | "nothing"): void {
    if (!scope.searched && this.analysis.grantable !== "nothing") this.analysis.grantable = to;
  }
}
