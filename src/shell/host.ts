export interface FileFacts {
  kind: "file" | "directory" | "link" | "other";
  executable: boolean;
  /** Set for a file that has several hard links, and the same for all of them. */
  sharedId?: string;
  /** Where a link points, as it is written. */
  target?: string;
}

/** The machine on which commands will run. Nothing in shell/ or policy/ reads the disk any other way. */
export interface Host {
  readonly home: string;
  /** Whether its tools are the BSD ones, as on macOS. */
  readonly bsd: boolean;
  /** What is at a path, without following a link there. Undefined if nothing is, or if it cannot be seen. */
  inspect(path: string): FileFacts | undefined;
  /** The links and directories among the first `limit` entries of a directory. */
  branches(directory: string, limit: number): string[];
  /** Changes when a file's content does. A file over `maxBytes` is known by its size and times instead. */
  digest(path: string, maxBytes: number): string;
}
