// A word of a command, and what can be told of one whose value is not known.
import { firstWildcard, unescapeGlob } from "../paths/glob.js";

/** One word of a command, as the program will get it. */
export interface Arg {
  /** Its value; if that is unknown, how it was written. */
  text: string;
  /** How it was written, less its quotes, if a variable or `~` has been filled in. */
  written?: string;
  unknown?: {
    /** What every word that it becomes starts with. */
    prefix: string;
    /** Whether it can become more words than one. */
    many: boolean;
    /** What is unknown in it is a hash, a branch's name, a number or a path, so it is no option unless `prefix` makes it one. */
    plain?: boolean;
    /** It is a whole number, which may be negative unless it is `plain`. */
    number?: boolean;
    /** It is the id of a job that the command itself has started. */
    job?: boolean;
    /** The secret-looking variable whose value is in it. */
    secret?: string;
    /** It starts with a new name that `mktemp` made, so `guess` is as good as its value. */
    fresh?: boolean;
    /** It is the name of a file that another part of the command has found in one of these places. */
    among?: Scan[];
    /** It is the `{}` of `find -exec`, whose `among` is filled in once the starting points have been resolved. */
    found?: boolean;
    /** It is the branch that was checked out, which is one of these. Undefined stands for any. */
    heads?: (string | undefined)[];
    /** A glob that it fits, if the shell makes it from file names. */
    glob?: string;
    /** A glob for the path that it most likely names, with `$HOME` and the like filled in. Never a ground to allow. */
    guess?: string;
  };
}

/** A directory whose files are read, however deep they lie. */
export interface Scan {
  /** A real path; with `glob`, the directory in which that starts. */
  path: string;
  glob?: string;
  /** Whether hidden files and directories are read too. */
  hidden: boolean;
  /** Globs on names. Only the files that fit one are read, and no file or directory that fits one of `except`. */
  only?: string[];
  except?: string[];
  /** How many levels are read. With 0, that is the path itself, or the files below it that git tracks. */
  depth?: number;
  heedsGitignore?: boolean;
}

export function literal(text: string): Arg {
  return { text };
}

/** The working directory, for programs that write there unless told otherwise. */
export const HERE = literal(".");

/** One word of which nothing is known. `written` is how to show it. */
export function anyValue(written: string, known: Partial<Arg["unknown"]> = {}): Arg {
  return { text: written, unknown: { prefix: "", many: false, ...known } };
}

/** All that is known of a word's value. */
export function knownPart(arg: Arg): string {
  return arg.unknown ? arg.unknown.prefix : arg.text;
}

/** Whether it is a literal, or a path in a directory that `mktemp` has just made. */
export function isAsGoodAsKnown(arg: Arg): boolean {
  return !arg.unknown || (!!arg.unknown.fresh && likelyValue(arg) !== undefined);
}

/** A glob for the paths that an unknown argument names, or most likely does. */
export function likelyGlob({ unknown }: Arg): string | undefined {
  return unknown?.glob ?? unknown?.guess;
}

/** An argument's value, or failing that its likely one. */
export function likelyValue({ text, unknown }: Arg): string | undefined {
  if (!unknown) return text;
  return unknown.guess !== undefined && firstWildcard(unknown.guess) < 0 ? unescapeGlob(unknown.guess) : undefined;
}

export function mayBeOption({ text, unknown }: Arg): boolean {
  return unknown
    ? (unknown.prefix === "" && !unknown.plain) || unknown.prefix.startsWith("-")
    : text.startsWith("-") && text !== "-";
}

/** The part of a word after an option's name, as a word of its own. */
export function attached(arg: Arg, from: number): Arg {
  if (!arg.unknown) return literal(arg.text.slice(from));
  const { prefix, many, plain, guess } = arg.unknown;
  return anyValue(arg.text, { prefix: prefix.slice(from), many, plain, guess: guess?.slice(from) });
}

export function isNumber({ text, unknown }: Arg): boolean {
  return unknown ? !!unknown.number : /^\d+$/.test(text);
}
