// What a confined command sees of the disk, as data.
import { isWithin } from "../../paths/disk.js";

/** One part of the view. Where none reaches, there is nothing, and nothing can be written. */
export type Mount =
  /** The host's own file or directory, at its real path. */
  | { kind: "read" | "write"; path: string }
  /** A directory of sayso's in place of the host's. With `over`, what that directory holds shows through, and stays as it is. */
  | { kind: "own"; path: string; source: string; over?: string }
  /** A file with this content, which cannot be written. */
  | { kind: "text"; path: string; content: string }
  | { kind: "link"; path: string; target: string }
  /** A directory that holds only the mounts below it. */
  | { kind: "blank"; path: string };

/**
 * What is laid over a path that exists and that a mount shows. `hide`: it cannot be read. `freeze`: it cannot be changed.
 * `pin`: it cannot be renamed or removed. Covers are laid from inside the view, so a link cannot lead one out of it.
 */
export interface Cover {
  kind: "hide" | "freeze" | "pin";
  path: string;
}

/** The mount that decides what is at a path. Of two at the same path, the later one does. */
export function mountAround(path: string, mounts: readonly Mount[]): Mount | undefined {
  let nearest: Mount | undefined;
  for (const mount of mounts) {
    if (isWithin(path, mount.path) && mount.path.length >= (nearest?.path.length ?? 0)) nearest = mount;
  }
  return nearest;
}

/** Whether the host's own file shows at a path. */
export const showsHost = (mount: Mount | undefined): boolean => mount?.kind === "read" || mount?.kind === "write";

/** Parents first. */
export function byDepth<T extends { path: string }>(items: readonly T[]): T[] {
  return items.toSorted((first, second) => first.path.length - second.path.length);
}
