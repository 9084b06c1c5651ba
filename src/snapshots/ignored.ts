import { lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { GENERATED_NAMES } from "../base/generated.js";
import { ancestorsOf } from "./disk.js";
import { type Git, linesOf } from "./git.js";
import { LIMITS } from "./limits.js";

const MAX_POINTER_BYTES = 4200;

/**
 * What a work tree ignores and does not track, as byte paths. A directory stands for all that is in it. The project's index
 * and its lists of patterns are read only as data: the worst that they can do is have a file treated as an ignored one.
 */
export async function ignoredIn(workTree: string, git: Git): Promise<string[]> {
  const gitDir = gitDirOf(workTree);
  const [index, exclude] = [join(gitDir, "index"), join(gitDir.replace(/\/worktrees\/[^/]+$/, ""), "info/exclude")];
  const args = ["-C", workTree, "--work-tree=.", "ls-files", "-z", "--others", "--ignored", "--directory"];
  args.push(...GENERATED_NAMES.map((name) => `--exclude=${name}/`));
  const patterns = ["--exclude-standard", ...(sizeOf(exclude) === undefined ? [] : [`--exclude-from=${exclude}`])];
  const env = sizeOf(index) === undefined ? undefined : { GIT_INDEX_FILE: index };
  // What git cannot read is done without: an index that is damaged or split, or a FIFO in place of a `.gitignore`.
  const output = await git([...args, ...patterns], { env, timeout: LIMITS.listingMs })
    .catch(() => git([...args, ...patterns], { timeout: LIMITS.listingMs }))
    .catch(() => git(args));
  const paths = linesOf(output, "\0").map((path) => path.replace(/\/$/, ""));
  // Git also lists a directory that merely has nothing but ignored files in it.
  const around = new Set(paths.flatMap(ancestorsOf));
  return paths.filter((path) => !around.has(path));
}

/** In a linked worktree or a submodule, `.git` is a file that says where the repository is. */
function gitDirOf(workTree: string): string {
  const marker = join(workTree, ".git");
  const isPointer = (sizeOf(marker) ?? Number.POSITIVE_INFINITY) < MAX_POINTER_BYTES;
  return resolve(workTree, (isPointer && /^gitdir: (.+)/.exec(readFileSync(marker, "utf8"))?.[1]) || ".git");
}

/** Undefined for anything but a plain file. */
function sizeOf(path: string): number | undefined {
  try {
    const stats = lstatSync(path);
    return stats.isFile() ? stats.size : undefined;
  } catch {
    return undefined;
  }
}
