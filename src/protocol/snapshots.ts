// What a requester and a daemon say to each other about snapshots. No content of a file is among it.
import { SaysoError } from "../base/error.js";

export const MAX_GAPS = 200;

/** A real path that a snapshot leaves out, with all that is below it, and that no build would make again. */
export interface SnapshotGap {
  path: string;
  /** It is a repository's `.git`, or git ignores it. Most of git's own commands leave both alone. */
  kind?: "git" | "ignored";
}

/** In a post: the requester takes snapshots, so the answer should say what may change. */
export interface Snapshotting {
  /** Given only when the daemon has asked for them. A project that has no snapshots is one gap. */
  gaps?: SnapshotGap[];
}

/** What a command or an edit may change. Every path is real, and an inner project comes before the one around it. */
export interface Changeable {
  projects: string[];
  /** For an edit: the files that it names. */
  files?: string[];
}

/** What the typed client adds to an answer for which it took a snapshot. */
export interface TakenSnapshot {
  /** What `sayso undo` knows it by. Absent if no project got one. */
  id?: string;
  /** A project got none. */
  failed?: boolean;
}

/** A card must say whether a snapshot covers what would be lost. The requester posts again, with the project's gaps. */
export class GapsWanted extends SaysoError {
  constructor(readonly project: string) {
    super("gaps_wanted", "the card needs to know what a snapshot leaves out", "post again with `snapshotting.gaps`");
  }
}
