import type { Phrase } from "../../model/phrase.js";
import type { Arg, Subcommand, Width } from "../effect.js";
import type { Dialect } from "../word.js";
import type { Options } from "./options.js";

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
  width?: Width;
  words?: Arg[];
  jobs?: number;
  subcommand?: Subcommand;
  script?: Arg;
  /** Other files that may hold the code it runs. */
  sources?: string[];
  writes?: Write[];
  /** Directories whose files it reads, however deep they lie. With `namesOnly`, it only prints their paths. */
  scans?: { paths: Arg[]; hidden: boolean; namesOnly?: boolean };
  /** Its relative paths, and the commands that it runs, start from a directory that is not followed. */
  elsewhere?: boolean;
  /** What it writes may be a link, or hold one. */
  links?: boolean;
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

export interface Invoked {
  name: string;
  args: Arg[];
  bsd: boolean;
}

/** Reads the command that a launcher runs, after the words of its own that a grant keeps. */
export type Launch = (before: Arg[], command: Arg[]) => Reading;

/** A program with subcommands. Lists of subcommands are split at commas, and `*` in one is any word. */
export interface Tool {
  kind: "tool";
  /** The options that may come before the subcommand. Any other is opaque there. */
  globals?: string;
  /** Its subcommands, split at spaces. One that only leads to others, as in `docker image push`, is left out. */
  subcommands?: string;
  /** Subcommands that take a further word, which a grant keeps too. */
  groups?: string;
  /** By subcommand, the options that write or run code. */
  hazards?: Record<string, string>;
  /** Subcommands whose grant keeps all the arguments. */
  exact?: string;
  /** Subcommands that run a command somewhere else. Only the exact command is granted. */
  remote?: string;
  /** Subcommands that run code from their arguments here. */
  opaque?: string;
  /** Subcommands that, given a key and a value, store a setting which may be a command to run later. */
  settings?: string;
  /** Subcommands that run the program named next, with the options that may come before it. */
  launchers?: Record<string, string>;
  /** It runs an installed program that is named in place of a subcommand. */
  runsBins?: boolean;
  /** Without arguments it reads code from standard input. */
  prompts?: boolean;
  /** Its long options have one dash, so short ones cannot be bundled. */
  oneDash?: boolean;
}

/** What is known about a program. Option lists are written as options.ts describes. */
export type Program =
  /** Takes any arguments, but for the `hazards`: options that write or run code. */
  | { kind: "plain"; hazards?: string; oneDash?: boolean }
  /** Has no effect when it gets only these options, and at most `operands` operands. */
  | { kind: "filter"; options: string; operands?: number }
  /** Can write or run code, so any option but these is opaque. `operands` says how it writes those. */
  | {
      kind: "strict";
      options: string;
      /** The list has every long option, so that abbreviations can be told apart. */
      abbreviates?: boolean;
      /** `-` in place of a file to write is standard output. */
      dashIsOutput?: boolean;
      operands?: How;
      refine?: (options: Options, invoked: Invoked) => Reading;
    }
  /** Runs the command that follows its options and `skip` operands. With `counts`, it is an effect as well. */
  | { kind: "wrapper"; options: string; skip?: number; counts?: boolean; commandOnly?: boolean; assigns?: boolean }
  /** Runs the program that is named after its options, as `npx` does. */
  | { kind: "launcher"; options: string }
  /** Runs a command in a way that is not followed, so it is opaque. */
  | { kind: "carrier" }
  /** Runs a script. `modes` are options with which it only checks or tests scripts. */
  | { kind: "interpreter"; options: string; modes?: string[] }
  | { kind: "shell"; dialect?: Dialect }
  /** Read by a function. No grant of a `narrow` one takes any arguments. */
  | { kind: "custom"; read: (invoked: Invoked) => Reading; narrow?: boolean }
  | Tool;

/** Programs by their names, which are split at spaces. */
export type Table = Record<string, Program>;

export function literal(text: string): Arg {
  return { text };
}

/** The working directory, for programs that write there unless told otherwise. */
export const HERE = literal(".");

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
