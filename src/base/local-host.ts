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
import { codeOf, messageOf, SaysoError } from "./error.js";
import { type FileFacts, type Host, type Listing, SHORT_LISTING } from "./host.js";
import { maskText } from "./secrets.js";
import { homeDir } from "./state-dir.js";

/** The errors which prove that nothing is at a path. The last is Node's for a path that holds a NUL. */
const ABSENT = new Set(["ENOENT", "ENOTDIR", "ENAMETOOLONG", "ELOOP", "EILSEQ", "ERR_INVALID_ARG_VALUE"]);
const MAX_LINK_BYTES = 4200;
const NO_ENTRIES: Listing = { branches: [], entries: 0 };
/** Pending requests are held to fingerprints that contain this text, so it must not change. */
const NO_FILE = "unreadable";

function inspect(path: string): FileFacts | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return { kind: "link", executable: false, target: readlinkSync(path) };
  if (!stats.isFile()) return { kind: stats.isDirectory() ? "directory" : "other", executable: false };
  const sharedId = stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : undefined;
  return { kind: "file", executable: (stats.mode & 0o111) !== 0 && mayExecute(path), sharedId };
}

function mayExecute(path: string): boolean {
  return read(path, () => accessSync(path, constants.X_OK) === undefined, { absent: false, barred: false });
}

function list(directory: string, limit: number): Listing {
  const listing: Listing = { branches: [], entries: 0, files: limit <= SHORT_LISTING ? [] : undefined };
  const handle = opendirSync(directory, { bufferSize: 256 });
  try {
    for (; listing.entries < limit; listing.entries++) {
      const entry = handle.readSync();
      if (!entry) break;
      if (!entry.isFile()) listing.branches.push(entry.name);
      if (!entry.isDirectory()) listing.files?.push(entry.name);
    }
  } finally {
    handle.closeSync();
  }
  return listing;
}

function digest(path: string, maxBytes: number): string {
  const stats = statSync(path);
  if (!stats.isFile()) return "not a file";
  const stamp = `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
  if (stats.size > maxBytes) return stamp;
  // A program may be runnable and not readable.
  return read(path, () => hash("sha256", readStart(path, stats.size)), { absent: NO_FILE, barred: stamp });
}

function gitLink(file: string): string | undefined {
  return /^(?:gitdir: )?(.+)/.exec(readStart(file, MAX_LINK_BYTES).toString())?.[1];
}

function readStart(path: string, size: number): Buffer {
  // It may have become a FIFO since the stat.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const content = Buffer.allocUnsafe(size);
    return content.subarray(0, readSync(descriptor, content));
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Tells facts from failures. File modes bar the requester as they bar this process, since both are the same user.
 * Any other error is this process's own: the requester may well see what it cannot.
 */
function read<T>(path: string, look: () => T, when: { absent: T; barred: T }): T {
  try {
    return look();
  } catch (error) {
    const code = codeOf(error);
    if (code === undefined || error instanceof SaysoError) throw error;
    if (ABSENT.has(code)) return when.absent;
    if (code === "EACCES") return when.barred;
    const cause = messageOf(error).split(",")[0];
    const remedy = code === "EPERM" ? "; on macOS, give the daemon's node Full Disk Access in System Settings" : "";
    throw new SaysoError(
      "disk_unreadable",
      `sayso cannot check the command: reading ${maskText(path)} gave ${cause}${remedy}`,
    );
  }
}

export const localHost: Host = {
  get home(): string {
    return homeDir();
  },
  bsd: process.platform !== "linux",
  // Commands from a Mac spell /tmp by its real path.
  scratch: ["/tmp", "/private/tmp", ...(process.env.TMPDIR?.startsWith("/") ? [process.env.TMPDIR] : [])],
  gitLink: (file) => read(file, () => gitLink(file), { absent: undefined, barred: undefined }),
  inspect: (path) =>
    read(path, () => inspect(path), { absent: undefined, barred: { kind: "barred", executable: false } }),
  list: (directory, limit) => read(directory, () => list(directory, limit), { absent: NO_ENTRIES, barred: NO_ENTRIES }),
  digest: (path, maxBytes) => read(path, () => digest(path, maxBytes), { absent: NO_FILE, barred: NO_FILE }),
};
