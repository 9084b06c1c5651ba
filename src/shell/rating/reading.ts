// What a call of a program does, as far as its words tell.
import { type Impact, isGraver } from "../../model/impact.js";
import type { Phrase } from "../../model/phrase.js";
import type { Arg, Scan } from "../arg.js";
import type { Subcommand, Target, Width } from "../effect.js";
import type { Dialect } from "../syntax/word.js";
import type { CallWords } from "./call-words.js";

/** How grave a call is, as far as its words tell. Where its paths lead may then make it graver. */
export interface Rating {
  impact: Impact;
  /** In plain words, with the program as the subject: "pushes to `origin`". */
  does: Phrase;
  /** It is this grave only if a word that cannot be read turns out badly. */
  perhaps?: boolean;
  targets?: Target[];
  /** What decides its target, though its words do not say. */
  implied?: string[];
  /** The directories in which its options tell it to work, as `git -C` does. */
  worksIn?: Arg[];
  /** The words that may name files which it reads, changes or runs. Default: all its arguments. */
  paths?: Arg[];
  /** A launcher runs this program if the project has installed it, and otherwise downloads it, which is `outward`. */
  ifInstalled?: string;
  /** Its name and words are all that is known of it: a script, a task, or a program that is not in the table. */
  guessed?: boolean;
  /** All that it `does` is to write or delete the files that it names. */
  onlyWrites?: boolean;
}

/**
 * How a path is written. `open` follows a link there, `entry` acts on the link itself, and `replace` may do either.
 * `remove` and `make` are `entry` for deleting a file and making a directory. `tree` changes all below the path too,
 * and `within` may change anything there.
 */
export type How = "open" | "entry" | "replace" | "remove" | "make" | "tree" | "within";

export interface Transfer {
  how: "copy" | "move";
  sources: Arg[];
  path: Arg;
  /** Whether the path is a directory to put the sources in. Undefined: if there is one. */
  into?: boolean;
  /** Whether directories and links are transferred as they are. */
  whole: boolean;
}

export type Write = { how: How; path: Arg } | Transfer;

/** Directories that a program goes through, however deep their files lie. */
export interface Scanning extends Omit<Scan, "path" | "glob"> {
  paths: Arg[];
  /** It only prints the paths of the files. */
  namesOnly?: boolean;
  /** Where it is given no path and has input, it reads that instead. */
  prefersInput?: boolean;
  /** The directories that options such as `git -C` move it to. */
  startsIn?: Arg[];
}

/** What a program does with the files that its words name: it tells their names, their sizes, or their content. */
export type FileUse = "lists" | "measures" | "shows";

/** A literal command that is run on another machine, or in a container. */
export interface Carried {
  command: string;
  /** The name of that machine, which is the target of a look there. */
  place: string;
  directory?: string;
}

/** Shell code among the arguments. Without a dialect it is only searched, for deny rules and the guard. */
export interface Code {
  text: Arg;
  dialect?: Dialect;
  /** It may be no code at all. */
  perhaps?: boolean;
}

/** What a program will do with its arguments. All is optional: `{}` is a run whose grant takes any arguments. */
export interface Reading {
  /** The program is no effect of its own: a wrapper, or a filter on standard input. */
  transparent?: boolean;
  rating?: Rating;
  /** It prints one plain word, the current branch, or one absolute path. With `scratch`, that is a new, temporary one. */
  prints?: "word" | "branch" | "path" | "scratch";
  /** The git branch that it checks out, and the tag that it makes. */
  switchesTo?: Arg;
  tags?: Arg;
  /** Its words and those of the program that it launches, sorted into options and operands. */
  sorted?: CallWords[];
  /** What `Rates` says of this call under `free`, `mild` and `actsOnDirectory`. */
  freeOperands?: boolean;
  harmlessOptions?: string[];
  actsOnDirectory?: boolean;
  carries?: Carried;
  /** If this word names something on disk, the call discards the changes to it, which is `destroy`. */
  discards?: Arg;
  width?: Width;
  words?: Arg[];
  jobs?: number;
  subcommand?: Subcommand;
  script?: Arg;
  /** Other files that may hold the code it runs. */
  sources?: string[];
  writes?: Write[];
  /** Undefined where its words may be no files at all. */
  files?: FileUse;
  scans?: Scanning;
  /** It prints nothing but the names of files in these places. */
  lists?: Scanning;
  /** It shows only the lines that fit a pattern, which may be one that finds secrets. */
  seeks?: "secrets" | "other";
  /** It shows what git has recorded in these directories. */
  history?: Scanning;
  /** Its relative paths, and the commands that it runs, start from a directory that is not followed. */
  elsewhere?: boolean;
  /** What it writes may be a link, or hold one. */
  links?: boolean;
  /** Its writes delete. */
  deletes?: boolean;
  /** The `NAME=value` words that it sets for the commands that it runs. */
  assigns?: Arg[];
  /** The commands that it runs. */
  inner?: Arg[][];
  /** Commands that it probably runs, here or elsewhere. They are only searched. */
  carried?: Arg[][];
  code?: Code[];
  /** Code in another language, which may name programs that it runs. */
  inline?: Arg[];
  /** It takes code from standard input. */
  interprets?: "shell" | "other";
  /** It runs shell code or a program that cannot be seen. */
  blind?: boolean;
  /** Only this exact command can be granted. */
  commandOnly?: boolean;
  opaque?: Phrase;
}

/** Two readings of one call as one. Lists add up, and the first reason to be opaque stands. */
export function merge(first: Reading, second: Reading): Reading {
  const both = <T>(a: T[] | undefined, b: T[] | undefined): T[] | undefined => (a && b ? [...a, ...b] : (a ?? b));
  return {
    ...first,
    ...second,
    writes: both(first.writes, second.writes),
    carried: both(first.carried, second.carried),
    code: both(first.code, second.code),
    blind: first.blind || second.blind,
    elsewhere: first.elsewhere || second.elsewhere,
    opaque: first.opaque ?? second.opaque,
  };
}

export function atLeast(impact: Impact, rating: Rating): Rating {
  return isGraver(impact, rating.impact) ? { ...rating, impact } : rating;
}

/** The graver of two ratings, or the first if they are equal. */
export function graverRating(first: Rating, second: Rating | undefined): Rating {
  return second && isGraver(second.impact, first.impact) ? second : first;
}
