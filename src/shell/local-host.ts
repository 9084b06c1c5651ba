import { hash } from "node:crypto";
import {
  accessSync,
  closeSync,
  constants,
  lstatSync,
  opendirSync,
  openSync,
  readlinkSync,
  readSync,
  statSync,
} from "node:fs";
import { homeDir } from "../client/state-dir.js";
import type { FileFacts, Host } from "./host.js";

function inspect(path: string): FileFacts | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return { kind: "link", executable: false, target: readlinkSync(path) };
  if (!stats.isFile()) return { kind: stats.isDirectory() ? "directory" : "other", executable: false };
  const sharedId = stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : undefined;
  return { kind: "file", executable: (stats.mode & 0o111) !== 0 && mayExecute(path), sharedId };
}

function mayExecute(path: string): boolean {
  return attempt(() => accessSync(path, constants.X_OK) === undefined, false);
}

function branches(directory: string, limit: number): string[] {
  const names: string[] = [];
  const handle = opendirSync(directory);
  try {
    for (let seen = 0; seen < limit; seen++) {
      const entry = handle.readSync();
      if (!entry) break;
      if (!entry.isFile()) names.push(entry.name);
    }
  } finally {
    handle.closeSync();
  }
  return names;
}

function digest(path: string, maxBytes: number): string {
  const stats = statSync(path);
  if (!stats.isFile()) return "not a file";
  if (stats.size > maxBytes) return `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
  // It may have become a FIFO since the stat.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const content = Buffer.allocUnsafe(stats.size);
    return hash("sha256", content.subarray(0, readSync(descriptor, content)));
  } finally {
    closeSync(descriptor);
  }
}

/** What this user cannot read here, the requester cannot either: it is the same user. */
function attempt<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

export const localHost: Host = {
  get home(): string {
    return homeDir();
  },
  bsd: process.platform !== "linux",
  inspect: (path) => attempt(() => inspect(path), undefined),
  branches: (directory, limit) => attempt(() => branches(directory, limit), []),
  digest: (path, maxBytes) => attempt(() => digest(path, maxBytes), "unreadable"),
};
