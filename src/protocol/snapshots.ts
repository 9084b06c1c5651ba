/** What a command or an edit may change, so that the requester can take a snapshot first. Every path is real. */
export interface Changeable {
  projects: string[];
  /** For an edit: the files that it names. */
  files?: string[];
}

/** What the typed client adds to an answer for which it took a snapshot. */
export interface TakenSnapshot {
  /** What `sayso undo` knows it by. Absent if it failed. */
  id?: string;
  /** For the user, and given only once: that it failed, or that it leaves files out. */
  notice?: string;
}
