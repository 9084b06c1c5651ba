export interface FileFacts {
  /** `barred`: the user may not look into the directory that holds it, so nothing is known. */
  kind: "file" | "directory" | "link" | "other" | "barred";
  executable: boolean;
  /** Set for a file that has several hard links, and the same for all of them. */
  sharedId?: string;
  /** Where a link points, as it is written. */
  target?: string;
}

/** A hub is told the names of files only where a verdict needs them, and it then asks for no more than this. */
export const SHORT_LISTING = 2000;

export interface Listing {
  /** The links and directories among the entries that were read. */
  branches: string[];
  /** The entries that are no directories. Only a listing whose limit is at most `SHORT_LISTING` names them. */
  files?: string[];
  /** How many entries were read. The listing is whole only if that is below the limit. */
  entries: number;
}

/**
 * The machine on which commands will run. Nothing in shell/ or policy/ reads the disk any other way.
 * A read that fails throws `disk_unreadable`, since what cannot be read is not known to be harmless.
 */
export interface Host {
  readonly home: string;
  /** Whether its tools are the BSD ones, as on macOS. */
  readonly bsd: boolean;
  /** Its temporary directories: /tmp, and TMPDIR if that is set. */
  readonly scratch: readonly string[];
  /** True once it has made up an answer that it lacked. Nothing that was worked out from it may then be kept. */
  hasGuessed?(): boolean;
  /** What is at a path, without following a link there. Undefined if nothing is. */
  inspect(path: string): FileFacts | undefined;
  /** Reads at most `limit` entries of a directory. */
  list(directory: string, limit: number): Listing;
  /** The path in one of the files by which git ties a worktree to its repository. */
  gitLink(file: string): string | undefined;
  /** Changes when a file's content does. A file over `maxBytes` is known by its size and times instead. */
  digest(path: string, maxBytes: number): string;
}
