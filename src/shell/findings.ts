import type { Phrase } from "../model/phrase.js";
import { MAX_NESTING, TooDeep } from "./budget.js";
import { type Disk, lineage } from "./disk.js";
import type { Analysis, Arg, Effect, Scan } from "./effect.js";
import type { SearchPath } from "./locate.js";
import type { Dialect } from "./word.js";

/** A directory that the shell may be in. `cd ..` goes by the logical path, and all else by the real one. */
export interface Directory {
  logical: string;
  real: string;
}

/** Stands among the directories for one that cannot be told. The others are then only likely. */
export const UNKNOWN_DIRECTORY: Directory = { logical: "", real: "" };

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
  return [...new Set(directories.map((directory) => directory.real))].filter(Boolean);
}

/** Whether a relative path could lead anywhere. */
export function isLost({ directories }: Scope): boolean {
  return directories.includes(UNKNOWN_DIRECTORY);
}

export function withUnknown(directories: Directory[]): Directory[] {
  return directories.includes(UNKNOWN_DIRECTORY) ? directories : [...directories, UNKNOWN_DIRECTORY];
}

/** What has been found in a command so far. */
export class Findings {
  readonly analysis: Analysis = {
    effects: [],
    calls: [],
    changes: [],
    strayWrites: [],
    scans: [],
    mentions: [],
    inline: [],
    scripts: new Set(),
    blindRun: false,
    blindWrite: false,
    grantable: "effects",
  };
  /** The directories that the command makes. */
  readonly made = new Set<string>();
  /** The real paths at which the command may put a link, or a directory that holds one. */
  readonly linked = new Set<string>();
  /** The directories whose file names are printed. They are read as well if a program is handed names. */
  readonly listed: Scan[] = [];
  /** How many calls so far could change the shell's directory. */
  moves = 0;
  /** Whether something that `cd` or `~` depends on has been set. */
  misled = false;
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

  /** Whether a path goes through a place where the command has put a link, so that the disk cannot say where it leads. */
  passesNewLink(path: string, from: string): boolean {
    if (this.linked.size === 0) return false;
    let current = path.startsWith("/") ? "/" : from;
    for (const name of path.split("/")) {
      const entry = this.disk.resolve(name, current, false).path;
      current = this.disk.resolve(name, current).path;
      if ([entry, ...lineage(current)].some((place) => this.linked.has(place))) return true;
    }
    return false;
  }

  limitGrant(scope: Scope, to: "command" | "nothing"): void {
    if (!scope.searched && this.analysis.grantable !== "nothing") this.analysis.grantable = to;
  }
}
