import type { Phrase } from "../model/phrase.js";

/** One word of a command, as the program will get it. */
export interface Arg {
  /** Its value; if that is unknown, how it was written. */
  text: string;
  unknown?: {
    /** What every word that it becomes starts with. */
    prefix: string;
    /** Whether it can become more words than one. */
    many: boolean;
    /** A glob that it fits, if the shell makes it from file names. */
    glob?: string;
    /** A glob for the path that it most likely names, with `$HOME` and the like filled in. Never a ground to allow. */
    guess?: string;
  };
}

/** How much of a run a grant keeps fixed: its script, all its arguments, or that many leading words. */
export type Width = "script" | "exact" | number;

export interface RunEffect {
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
  width: Width;
  /** How many leading words are each a job of their own, like make's targets: a rule that names one must name all. */
  jobs?: number;
}

export interface WriteEffect {
  kind: "write";
  path: string;
  /** Whether it is in a directory on PATH. */
  onPath: boolean;
}

export type Effect = RunEffect | WriteEffect | { kind: "opaque"; why: Phrase };

/** A program that the command calls or may call, wrappers and builtins included. */
export interface Call {
  name: string;
  path?: string;
  script?: string;
  args: Arg[];
  /** The arguments after global options, if there are any. */
  words?: Arg[];
  subcommand?: Subcommand;
}

/** The subcommand of a call, where it is certain, and all the others of that tool. */
export interface Subcommand {
  name: string;
  rivals: ReadonlySet<string>;
}

/** A directory whose files are read, however deep they lie. */
export interface Scan {
  /** A real path; with `glob`, the directory in which that starts. */
  path: string;
  glob?: string;
  /** Whether hidden files and directories are read too. */
  hidden: boolean;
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
  changes: Change[];
  /** Relative paths that are written in a directory which cannot be told. */
  strayWrites: string[];
  scans: Scan[];
  /** Every word that may name a path, with the real directories in which it may be read. */
  mentions: { args: Arg[]; directories: string[] }[];
  /** Code in other languages, as runs of words. It may name programs that it runs. */
  inline: string[][];
  /** The real paths of files whose content is run. */
  scripts: Set<string>;
  /** It runs shell code that cannot be read, or a program whose name cannot. */
  blindRun: boolean;
  /** It writes to a path that cannot be read. */
  blindWrite: boolean;
  /** The most that a decision may grant: the missing effects, this exact command, or nothing. */
  grantable: "effects" | "command" | "nothing";
}
