import { type Arg, anyValue, type Scan } from "../arg.js";
import type { Dialect } from "../syntax/word.js";
import type { CallWords } from "./call-words.js";
import type { Options } from "./options.js";
import type { FileUse, How, Rating, Reading } from "./reading.js";

/** What is known of the git repository in which a call works. */
export interface Repository {
  /** The branches that may be checked out. Undefined stands for any. */
  heads: (string | undefined)[];
  isTag(name: string): boolean;
  isDefault(remote: string, branch: string): boolean;
}

export interface Invoked {
  name: string;
  args: Arg[];
  bsd: boolean;
  /** The variables that the command sets for it. */
  env?: ReadonlyMap<string, Arg>;
  /** Its input holds nothing but the names of files in these places. */
  fed?: Scan[];
  /** The repository that it works in, after the directories that options such as `git -C` name. */
  repository?: (moves: Arg[]) => Repository;
}

/**
 * Reads the command that a launcher runs, after the words of its own that a grant keeps. With `downloads`, the launcher
 * fetches a program that the project has not installed.
 */
export type Launch = (before: Arg[], command: Arg[], downloads?: boolean) => Reading;

/** A call, with the rating that the table's lines give it. */
export interface RatedCall extends Invoked {
  words: CallWords;
  rating: Rating;
  /** Whether something in it could not be read, or runs other code. */
  opaque: boolean;
}

/** What every kind of entry can say about how grave its calls are. */
export interface Rates {
  /** The lines that rate its calls, as rate-lines.ts describes. */
  rates?: string;
  /** Its looks take only the options that the entry lists. A string names the calls, as in `rates`, of which that holds. */
  closed?: true | string;
  /** Matches an operand, an option's name or an option's value with which a call is no look. */
  noLookWith?: RegExp;
  /** The options besides `--version` that print its version when they stand alone, split at spaces. */
  version?: string;
  /** It does its usual job even when it is given `--help` or `--version`. */
  ignoresHelp?: boolean;
  /** The options and variables that choose what it acts on, split at spaces. One that names a host ends in `@`. */
  targets?: string;
  /** It connects to the URLs among its arguments. */
  connects?: boolean;
  files?: FileUse;
  /** The options with which it shows what a file holds after all, as in `-f|--files-from`. */
  showsWith?: string;
  /** The calls, written as in `rates`, whose operands pick no place, so that a grant lets them differ. */
  free?: string;
  /** The options that a grant covers though its card did not show them, split at spaces. */
  mild?: string;
  /** Its working directory chooses what it acts on. */
  actsOnDirectory?: boolean;
  /** Its lines say no more than that it writes or deletes its operands, so a card tells only those writes. */
  onlyWrites?: boolean;
  /** Its operands are text, and never paths. */
  text?: boolean;
  /** Other programs are installed as links to it, and it then acts as they do. */
  shims?: boolean;
  /** Says what lines cannot. What it returns replaces those parts of the reading. */
  finish?: (call: RatedCall) => Reading;
}

/** A program with subcommands. Lists of subcommands are split at commas, and `*` in one is any word. */
export interface Tool extends Rates {
  kind: "tool";
  /** The options that may come before the subcommand. Any other is opaque there. */
  globals?: string;
  /** Words that only lead to other subcommands, as in `docker image push`, so that a rule on `push` holds behind them. */
  leads?: string;
  /** Two words that choose where the subcommand after them acts. Its lines are written without them. */
  scopes?: string;
  /** Subcommands that take a further word, which a grant keeps too. */
  groups?: string;
  /** By subcommand, the options that write or run code, and any others that are known. The rest may pass. */
  options?: Record<string, string>;
  /** Matches `-option=value`, or a setting's `key=value`, where that is known to run no code. */
  harmless?: RegExp;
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
  /** Launchers that download a program which the project has not installed. */
  downloads?: string;
  /** Its launchers take words of their own first, and the command after `--`. */
  dashes?: boolean;
  /** Programs that it runs when they are named in place of a subcommand. */
  bins?: RegExp;
  /** Without arguments it reads code from standard input. */
  prompts?: boolean;
  /** Its long options have one dash, so short ones cannot be bundled. */
  oneDash?: boolean;
}

/** What is known about a program. Option lists are written as option-list.ts describes. */
export type Program = Rates & Kind;

type Kind =
  /** Is only rated. A grant keeps its leading words, as for a program that is not in the table. */
  | { kind?: undefined; options?: string; oneDash?: boolean }
  /** Takes any arguments, but for those of its `options` that write or run code. */
  | { kind: "plain"; options?: string; oneDash?: boolean }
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
      deletes?: boolean;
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
  | { kind: "custom"; read: (invoked: Invoked) => Reading; narrow?: boolean; options?: string; oneDash?: boolean }
  | Tool;

/** Programs by their names, which are split at spaces. A string is short for `{ rates: string }`. */
export type Table = Record<string, Program | string>;

export const ANY_BRANCH = anyValue("");
