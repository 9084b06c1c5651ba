import { graver, type Impact } from "../model/impact.js";
import type { Phrase } from "../model/phrase.js";
import { MAX_NESTING, TooDeep } from "../paths/budget.js";
import { type Disk, lineage } from "../paths/disk.js";
import type { Projects } from "../paths/projects.js";
import type { Arg, Scan } from "./arg.js";
import type { Analysis, Effect } from "./effect.js";
import type { Analyser } from "./rating/carried.js";
import type { Program } from "./rating/program.js";
import type { Reading } from "./rating/reading.js";
import { type Located, SearchPath } from "./runs/locate.js";
import { Repositories } from "./runs/repositories.js";
import { Credentials } from "./secrets/credentials.js";
import { join, type State } from "./syntax/state.js";
import type { Dialect } from "./syntax/word.js";

/** Where a part of a command runs. */
export interface Scope {
  state: State;
  dialect: Dialect;
  /** The whole text that this shell was given. */
  code: string;
  depth: number;
  /** Standard input, if the command says what it is. */
  input?: { text: Arg } | { file: Arg };
  /** Set behind a pipe. If the pipe holds nothing but the names of files, `among` says where they were found. */
  piped?: { among?: Scan[] };
  /**
   * Set for code that is only searched, for deny rules and the guard: it has no effects of its own. With `perhaps`
   * it may be no code at all, so what cannot be read in it means nothing.
   */
  searched?: "surely" | "perhaps";
  /** Among the arguments of a program that carries a command, each of which is tried as its start. */
  carried?: boolean;
}

/** One call of a program that has been found, and what the table makes of its arguments. */
export interface Run {
  located: Located;
  /** Undefined if the table does not know it. */
  program: Program | undefined;
  args: Arg[];
  reading: Reading;
}

export function deeper(scope: Scope, changes: Partial<Scope> = {}): Scope {
  if (scope.depth >= MAX_NESTING) throw new TooDeep();
  return { ...scope, ...changes, depth: scope.depth + 1 };
}

/** What has been found in a command so far. */
export class Findings {
  readonly analysis: Analysis = {
    effects: [],
    calls: [],
    footings: [],
    changes: [],
    strayWrites: [],
    settings: new Set(),
    implied: new Set(),
    gravest: "look",
    scans: [],
    reads: [],
    mentions: [],
    inline: [],
    scripts: new Set(),
    assigned: new Set(),
    blindRun: false,
    blindWrite: false,
    grantable: "effects",
  };
  readonly credentials: Credentials;
  readonly repositories: Repositories;
  /** The variables that the command inherits and that pick a target, each as `NAME=value`. */
  targeting: string[] = [];
  /** Reads a command that is carried to another machine. There, none is carried further. */
  analyseElsewhere?: Analyser;
  /** Whether to work out what each call needs of confinement. */
  wantsFootings = false;
  /** A variable that only speaks to sayso, and changes nothing that a program does. */
  ownVariable?: string;
  /** The directories that the command makes. */
  readonly made = new Set<string>();
  /** The real paths at which the command may put a link, or a directory that holds one. */
  readonly linked = new Set<string>();
  /** The directories whose file names are printed. They are read as well if a program is handed names. */
  readonly listed: Scan[] = [];
  /** The states in which `break` or `continue` was met. */
  readonly jumps: State[] = [];
  /** Whether something that `cd` or `~` depends on has been set. */
  misled = false;
  /** Whether code that is not followed may set variables, so that their values are only likely. */
  variablesInDoubt = false;
  /** Whether a program has run that may have made files which are not on the disk yet. */
  mayHaveMadeFiles = false;
  /** Whether a literal word holds a substitution that bash would run if it came to evaluate the word. */
  dormantCode = false;
  /** The first secret-looking variable whose value is in any word. */
  secret: string | undefined;
  private readonly seen = new Set<string>();
  private readonly searchPaths = new Map<string | undefined, SearchPath>();

  constructor(
    readonly disk: Disk,
    readonly projects: Projects,
    private readonly path: string,
    /** What inherited variables probably hold. */
    readonly inherited: Readonly<Record<string, string>>,
  ) {
    this.credentials = new Credentials(disk.aside(), projects);
    this.repositories = new Repositories(disk.aside(), projects);
  }

  /** The request's PATH, behind the `bin` of a virtual environment if there is one. */
  searchPath(environment?: string): SearchPath {
    const path = environment === undefined ? this.path : `${environment}:${this.path}`;
    const searchPath = this.searchPaths.get(environment) ?? new SearchPath(path, this.disk);
    this.searchPaths.set(environment, searchPath);
    return searchPath;
  }

  /** Grows whenever something is learnt that changes how the same code would be read a second time. */
  get learnt(): number {
    return (
      this.made.size +
      this.linked.size +
      this.repositories.variety +
      Number(this.misled) +
      Number(this.variablesInDoubt) +
      Number(this.mayHaveMadeFiles)
    );
  }

  join(first: State, ...others: State[]): State {
    return others.reduce((joined, state) => join(joined, state, this.disk.budget), first);
  }

  add(scope: Scope, effect: Effect): void {
    if (scope.searched !== "perhaps") this.analysis.gravest = graver(this.analysis.gravest, effect.impact);
    if (scope.searched) return;
    if (effect.kind !== "run") {
      const key = `${effect.impact} ${effect.does.map((part) => part.text).join(" ")} ${effect.kind === "write" ? effect.path : effect.inlineIn}`;
      if (this.seen.has(key)) return;
      this.seen.add(key);
    }
    this.analysis.effects.push(effect);
  }

  /** What cannot be followed is taken to reach outside the project. */
  opaque(scope: Scope, why: Phrase, impact: Impact = "outward"): void {
    this.add(scope, { kind: "opaque", does: why, impact });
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
