// What a snapshot says of each path, and how that is spelt in a git tree.

/**
 * Why a path is left out. `ignored`: it is too large for one that git ignores. `moving`: it went, or became something
 * else, while it was read. `special`: it is a socket or the like. `own`: it is sayso's state directory.
 */
export type GapKind = "git" | "built" | "large" | "ignored" | "unreadable" | "moving" | "special" | "own";

export interface TreeEntry {
  kind: "file" | "link" | "directory" | GapKind;
  /** The permission bits of a file or a directory. Otherwise 0. */
  mode: number;
  /** Git's id for a file's content, or for a link's target. */
  blob: string;
}

/** Each path in a project. Nothing below a gap is listed. */
export type Tree = Map<string, TreeEntry>;

/** What became of one path. A side is absent where nothing was there. */
export interface PathChange {
  from?: TreeEntry;
  to?: TreeEntry;
}

export type TreeChanges = Map<string, PathChange>;

export const isGap = (entry?: Pick<TreeEntry, "kind">): boolean =>
  entry !== undefined && entry.kind !== "file" && entry.kind !== "link" && entry.kind !== "directory";

/** Whether the gap may hold somebody's work, which nothing would make again. */
export const isLoss = (entry?: Pick<TreeEntry, "kind">): boolean =>
  ["large", "ignored", "unreadable", "git"].includes(entry?.kind ?? "");

export const isSame = (a?: TreeEntry, b?: TreeEntry): boolean =>
  a?.kind === b?.kind && a?.mode === b?.mode && a?.blob === b?.blob;

/**
 * Git keeps one bit of a mode, no empty directory, and no name such as `.git`. So every path is stored as a plain file,
 * in a folder for its kind and mode, and with its odd bytes written out: `file-600/app/%2eenv=`.
 */
export function storedName(path: string, { kind, mode }: Pick<TreeEntry, "kind" | "mode">): string {
  const plain = path.replace(/[^\w./-]|(?<=^|\/)\./g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
  return `${kind}-${mode.toString(8)}/${plain}=`;
}

export function readStoredName(name: string, blob: string): [path: string, entry: TreeEntry] {
  const [, kind, mode = "", plain = ""] = /^(\w+)-(\d+)\/(.*)=$/.exec(name) ?? [];
  const path = plain.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return [path, { kind: kind as TreeEntry["kind"], mode: Number.parseInt(mode, 8), blob }];
}
