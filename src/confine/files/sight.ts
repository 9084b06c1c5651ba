// What is at a path that confined code may be changing. It follows no link there, and waits on no pipe.
import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync } from "node:fs";
import { identityFrom, ifReachable, statOf } from "./look.js";

const MAX_FILE_BYTES = 1024 * 1024;

export interface Sight {
  /** `other` includes a file that is too large to keep, or cannot be read. */
  kind: "file" | "link" | "directory" | "other";
  /** It changes when the path is replaced. */
  id: string;
  /** A file's bytes in Latin-1, or a link's target. */
  content: string;
  mode: number;
  changedAt: number;
  /** The git directory that a `.git` is, or names. */
  leadsTo?: string;
}

export function sight(path: string): Sight | undefined {
  const stats = statOf(path);
  if (!stats) return undefined;
  const facts = { id: identityFrom(stats), mode: stats.mode & 0o777, changedAt: stats.ctimeMs };
  if (stats.isDirectory()) return { kind: "directory", content: "", ...facts };
  if (stats.isSymbolicLink()) return { kind: "link", content: ifReachable(() => readlinkSync(path)) ?? "", ...facts };
  const content = stats.isFile() ? ifReachable(() => contentOf(path)) : undefined;
  return { kind: content === undefined ? "other" : "file", content: content ?? String(stats.ctimeMs), ...facts };
}

function contentOf(path: string): string | undefined {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    const bytes = Buffer.allocUnsafe(stats.size);
    return bytes.toString("latin1", 0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}

/** Whether git or an agent would make the same of both. */
export function isAlike(one: Sight | undefined, other: Sight | undefined): boolean {
  const runs = (found: Sight | undefined): boolean => found?.kind === "file" && (found.mode & 0o100) > 0;
  return one?.kind === other?.kind && one?.content === other?.content && runs(one) === runs(other);
}
