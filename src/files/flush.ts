import { closeSync, fsyncSync, openSync } from "node:fs";

/** Returns once the file, or the directory's list of names, is on the disk. */
export function flush(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
