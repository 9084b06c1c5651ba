// Carries out an undo's changes. It follows no link, and writes into no file that is there.
import {
  chmodSync,
  closeSync,
  fchmodSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { messageOf } from "../base/error.js";
import { below, directoryOf, forFs, inDirectory, lastNameOf, toBytePath } from "./disk.js";
import type { TreeChanges, TreeEntry } from "./tree.js";

type FsPath = string | Buffer;

const OWNER_MAY_CHANGE = 0o300;
const TEMPORARY = `.sayso-undo-${process.pid}`;

/** Gives the cause for each path that could not be put back. One failure does not stop the rest. */
export function restore(root: string, changes: TreeChanges, contents: Map<string, Buffer>): Map<string, string> {
  const failures = new Map<string, string>();
  const attempt = (path: string, work: (whole: string) => void): void => {
    try {
      if (!failures.has(path)) work(below(toBytePath(root), path));
    } catch (error) {
      // The rest of Node's message is a path that would tell the reader nothing.
      failures.set(path, messageOf(error).replace(/^(E[A-Z]+: [^,]*),.*/s, "$1"));
    }
  };
  const downwards = [...changes].sort(([a], [b]) => (a < b ? -1 : 1));
  const upwards = downwards.toReversed();

  for (const [path, { from, to }] of upwards) {
    const remove = from?.kind === "directory" ? rmdirSync : unlinkSync;
    if (!to) attempt(path, (whole) => inParent(whole, (file) => remove(file)));
  }
  for (const [path, { to }] of downwards) {
    if (to?.kind === "directory") attempt(path, makeDirectory);
    else if (to) attempt(path, (whole) => putBack(whole, to, contents.get(to.blob)));
  }
  // A directory's own mode may bar the way to what is in it, so it comes last.
  for (const [path, { to }] of upwards) {
    if (to?.kind === "directory") attempt(path, (whole) => setMode(whole, to.mode));
  }
  return failures;
}

/** A directory that is read-only is opened for just that long. */
function inParent(path: string, work: (file: FsPath, temporary: FsPath) => void): void {
  inDirectory(directoryOf(path) || "/", (pinned) => {
    const { mode } = statSync(forFs(pinned));
    const isClosed = (mode & OWNER_MAY_CHANGE) !== OWNER_MAY_CHANGE;
    if (isClosed) chmodSync(forFs(pinned), mode | OWNER_MAY_CHANGE);
    try {
      work(forFs(`${pinned}/${lastNameOf(path)}`), forFs(`${pinned}/${TEMPORARY}`));
    } finally {
      if (isClosed) chmodSync(forFs(pinned), mode);
    }
  });
}

const setMode = (directory: string, mode: number): void =>
  inDirectory(directory, (pinned) => chmodSync(forFs(pinned), mode));

function makeDirectory(path: string): void {
  inParent(path, (file) => {
    const present = lstatSync(file, { throwIfNoEntry: false });
    if (present?.isDirectory()) return setMode(path, present.mode | 0o700);
    if (present) unlinkSync(file);
    mkdirSync(file, 0o700);
  });
}

/** The path has either its old content or its new, whenever this is stopped. */
function putBack(path: string, { kind, mode }: TreeEntry, content: Buffer | undefined): void {
  if (!content) throw new Error("the snapshot lacks its content");
  inParent(path, (file, temporary) => {
    try {
      if (kind === "link") symlinkSync(content, temporary);
      else writeNewFile(temporary, content, mode);
      if (lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) rmdirSync(file);
      renameSync(temporary, file);
    } finally {
      rmSync(temporary, { force: true });
    }
  });
}

function writeNewFile(file: FsPath, content: Buffer, mode: number): void {
  const descriptor = openSync(file, "wx", 0o600);
  try {
    writeFileSync(descriptor, content);
    fchmodSync(descriptor, mode);
  } finally {
    closeSync(descriptor);
  }
}
