import type { Impact } from "../model/impact.js";
import type { Phrase } from "../model/phrase.js";
import type { Arg } from "./effect.js";

/** What a run acts on outside its project. */
export interface Target {
  /** A host, a git remote, a cluster. A `*` in it stands for an id. Undefined if it cannot be read. */
  name?: string;
  /** A wider name, by which deny and ask rules know it too: the remote of a branch. */
  broadly?: string;
  /** An address is a host that the command names, which even a look tells something. Loopback tells nobody. */
  kind: "address" | "loopback" | "other";
}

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
}
