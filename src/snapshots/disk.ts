// The way to a project's files. A name is any bytes, so a path here is a string with one character for each byte.
import { closeSync, constants, openSync, readlinkSync, realpathSync } from "node:fs";

/** Linux's flag for a handle that needs no right to read. Node has no name for it. */
const O_PATH = 0o10000000;

export const toBytePath = (text: string): string => Buffer.from(text).toString("latin1");
export const toText = (path: string): string => Buffer.from(path, "latin1").toString();

/** The path as node:fs takes it. Most are ASCII, and for those a string is quicker. */
export const forFs = (path: string): string | Buffer => (/[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1") : path);

/** Within a project, the empty path is the project itself. */
export const below = (directory: string, name: string): string =>
  directory && name ? `${directory}/${name}` : directory || name;

export const directoryOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const lastNameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const isAtOrBelow = (path: string, top: string): boolean =>
  top === "" || path === top || path.startsWith(`${top}/`);

/** The directories around a path in a project, from the nearest to the project itself. */
export function ancestorsOf(path: string): string[] {
  return path === "" ? [] : [directoryOf(path), ...ancestorsOf(directoryOf(path))];
}

/**
 * Works in a directory, and throws if the way to it has a link in it. A confined command may swap a directory for a link
 * at any moment. So on Linux, where commands are confined, `work` gets a path that stays with the directory itself.
 */
export function inDirectory<T>(path: string, work: (pinned: string) => T): T {
  const expect = (real: string): void => {
    if (real !== path) throw Object.assign(new Error(`a link leads to ${toText(path)}`), { code: "ELOOP" });
  };
  if (process.platform !== "linux") {
    expect(realpathSync.native(forFs(path), "latin1"));
    return work(path);
  }
  const descriptor = openSync(forFs(path), O_PATH | constants.O_DIRECTORY);
  try {
    const pinned = `/proc/self/fd/${descriptor}`;
    expect(readlinkSync(pinned, "latin1"));
    return work(pinned);
  } finally {
    closeSync(descriptor);
  }
}
