import { posix } from "node:path";
import { expandHome } from "../../paths/disk.js";
import type { Site } from "./kind.js";

/**
 * The absolute paths that an agent's tool could take this one for. No shell stands between them, and tools differ:
 * some expand `~`, and some drop `..` from the text where the kernel would first follow a link.
 */
export function spellingsOf(path: string, { disk, cwd }: Site): string[] {
  const absolute = [expandHome(path, disk.host.home), path].map((one) => (one.startsWith("/") ? one : `${cwd}/${one}`));
  return [...new Set(absolute.flatMap((one) => [one, posix.normalize(one)]))];
}
