import type { Impact } from "../model/impact.js";
import type { Phrase } from "../model/phrase.js";
import type { Arg, Scan } from "./arg.js";

/** How much of a run a grant keeps fixed: its script, all its arguments, or that many leading words. */
export type Width = "script" | "exact" | number;

/** What a run acts on outside its project. */
export interface Target {
  /** A host, a git remote, a cluster. A `*` in it stands for an id. Undefined if it cannot be read. */
  name?: string;
  /** It is a branch, or the tags, that a push moves. */
  pushed?: boolean;
  /** A wider name, by which deny and ask rules know it too: the remote of a branch. */
  broadly?: string;
  /** An address is a host that the command names, which even a look tells something. Loopback tells nobody. */
  kind: "address" | "loopback" | "other";
}

/** How grave an effect is, and what it does in plain words. */
export interface Gravity {
  impact: Impact;
  does: Phrase;
}

/** The parts of an outward run that a grant holds the next one to. Free text, numbers and the names of files are left out. */
export interface Outline {
  /** Its options, harmless ones aside. */
  options: string[];
  operands: Arg[];
  /** What picks a place: `--namespace web`, a URL, or a word such as `staging` in a file's name. */
  places: string[];
  /** Its other options' values, as in `--request POST`. */
  values: string[];
  /** The options that make it a rehearsal, or keep it local. */
  rehearsals: string[];
  /** What picks a place though its words do not show it: its directory, a variable, the real path of a credential. */
  setting: string[];
  /** One of these cannot be read. */
  unread?: boolean;
}

/**
 * Which side of confinement a call belongs on. `code` runs the project's code, or a program that is not known. `outside` needs
 * the user's credentials or a daemon, or changes things beyond the project, and `both` does both. `git` is local git, and `tool` is
 * a look that obeys the project's settings. `processes` finds or ends processes, and a `client` talks to an address. `any` does
 * only what its words show.
 */
export type Side = "code" | "outside" | "both" | "git" | "tool" | "processes" | "client" | "any";

/** What a call needs of confinement. */
export interface Footing {
  side: Side;
  /** Its words say that it does something grave, so that confining it is not enough to let it run. */
  isGrave: boolean;
  /** It is an effect, and not in a part that is only searched. */
  isFollowed: boolean;
  installs: boolean;
  /** The real directories in which it works. */
  directories: string[];
  /** The real paths that it lists, measures or tests for. */
  surveyed: string[];
  /** What it reads where any look may, which `reads` leaves out. */
  sharedReads: Read[];
}

export interface RunEffect extends Gravity {
  kind: "run";
  /** The name it is called by, without a directory. */
  name: string;
  /** Its real path. A builtin may have none, and a program that was not found has none. */
  path?: string;
  /** Where it was found, which may be a link to `path`. */
  location?: string;
  /** Whether it is a builtin, or was found through an absolute PATH entry. */
  onPath: boolean;
  args: Arg[];
  /** The arguments after the program's global options, or after its script. */
  words: Arg[];
  /** The real path of the script that it interprets. */
  script?: string;
  /** The real directories in which it may be started. */
  directories: string[];
  /** The real paths beyond those directories that it may change or run: its script, and what its words name. */
  reaches: string[];
  /** The files whose content it shows or copies, and that looking does not cover. */
  reads: Read[];
  /** A run with several targets is one effect for each. */
  target?: Target;
  /** The variables that the command sets for it, harmless ones aside. */
  env: ReadonlyMap<string, Arg>;
  /** There if it is `outward`, or is work that inherits a live environment. */
  outline?: Outline;
  /** Whether its name and words are all that is known of it. */
  guessed: boolean;
  /** All that it `does` is to write the files that it names, which are effects of their own. */
  onlyWrites?: boolean;
  /** There if the analysis was asked for footings. */
  footing?: Footing;
  width: Width;
  /** How many leading words are each a job of their own, like make's targets: a rule that names one must name all. */
  jobs?: number;
}

export interface WriteEffect extends Gravity {
  kind: "write";
  path: string;
  /** Whether it is in a directory on PATH. */
  onPath: boolean;
  /** The path is a directory, and what changes is all of it, or the files in it that fit a glob. No `writes` rule covers that. */
  spread?: "tree" | "glob";
}

/** Something that cannot be followed. What it `does` says why. */
interface OpaqueEffect extends Gravity {
  kind: "opaque";
  /** For code in another language that is written out in the command: the real directories in which it may run. */
  inlineIn?: string[];
}

export type Effect = RunEffect | WriteEffect | OpaqueEffect;

/** A program that the command calls or may call, wrappers and builtins included. */
export interface Call {
  name: string;
  path?: string;
  script?: string;
  args: Arg[];
  /** The arguments after global options, if there are any. */
  words?: Arg[];
  subcommand?: Subcommand;
  /** Whether its path is that of a script, and not of an installed program. */
  own?: boolean;
  /** Absent where the call is no effect of its own, or may be no call at all. */
  impact?: Impact;
  /** Its impact rests on a word that cannot be read. */
  perhaps?: boolean;
  targets?: Target[];
  env?: ReadonlyMap<string, Arg>;
  /** It prints nothing but the names of files in these places, and what it was fed. */
  prints?: Scan[];
}

/** The subcommand of a call, where it is certain, and all the others of that tool. */
export interface Subcommand {
  name: string;
  siblings: ReadonlySet<string>;
}

/** Something whose content the command reads or may read, in its opaque parts too. */
export interface Read {
  /** A real path; with `glob`, the directory in which that starts. Undefined if it cannot be told. */
  path?: string;
  glob?: string;
  /** How a path that cannot be told was written. */
  written?: string;
  /** All that is below the path may be read. */
  directory?: boolean;
  certain: boolean;
}

/** `path`: that path alone. `tree`: it and all below it. `within`: perhaps it, or something below it. */
export type Reach = "path" | "tree" | "within";

/** Something on disk that the command changes or may change, in its opaque parts too. */
export interface Change {
  /** A real path; with `glob`, the directory in which that starts. */
  path: string;
  glob?: string;
  reach: Reach;
  certain: boolean;
}

/** `effects` is what allow rules must cover. The rest is all that could be seen, for deny rules and the guard. */
export interface Analysis {
  effects: Effect[];
  calls: Call[];
  /** One for each call, if they were asked for. */
  footings: Footing[];
  changes: Change[];
  /** Relative paths that are written in a directory which cannot be told. */
  strayWrites: string[];
  /** The real paths of an agent's own settings that it changes or may change. No grant covers them. */
  settings: Set<string>;
  /** What decides where it acts, though its text does not say: the branch that it pushes, or an inherited variable. */
  implied: Set<string>;
  /** The gravest impact of all that was seen, in opaque parts too. */
  gravest: Impact;
  scans: Scan[];
  reads: Read[];
  /** Every word that may name a path, with the real directories in which it may be read. */
  mentions: { args: Arg[]; directories: string[] }[];
  /** Code in other languages, as runs of words. It may name programs that it runs. */
  inline: string[][];
  /** The real paths of files whose content is run. */
  scripts: Set<string>;
  /** The names of the variables that it sets, exports or unsets. */
  assigned: Set<string>;
  /** It runs shell code that cannot be read, or a program whose name cannot. */
  blindRun: boolean;
  /** It writes to a path that cannot be read. */
  blindWrite: boolean;
  /** The most that a decision may grant: the missing effects, this exact command, or nothing. */
  grantable: "effects" | "command" | "nothing";
}
