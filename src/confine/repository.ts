// Where a work tree keeps its repository. Anyone can write a `.git` file, so the repository must point back at it.
import { resolve } from "node:path";
import { childOf, isWithin, nameOf, parentOf } from "../paths/disk.js";
import { entriesOf, realPathOf, statOf } from "./files/look.js";
import type { Mount } from "./files/mounts.js";
import { sight } from "./files/sight.js";

export interface GitDirectories {
  /** The tree's own git directory, and the one that all of the repository's trees share. */
  gitDir: string;
  commonDir: string;
}

export function repositoryOf(tree: string): GitDirectories | undefined {
  const marker = childOf(tree, ".git");
  if (statOf(marker)?.isDirectory()) return { gitDir: marker, commonDir: marker };
  const gitDir = namedIn(marker);
  if (gitDir === undefined) return undefined;
  const isWorktree = nameOf(parentOf(gitDir)) === "worktrees" && namedIn(childOf(gitDir, "gitdir")) === marker;
  const commonDir = isWorktree ? parentOf(parentOf(gitDir)) : gitDir;
  return (isWorktree || namesTree(gitDir, tree)) && isGitDir(commonDir) ? { gitDir, commonDir } : undefined;
}

/** What git needs to see beyond the tree. */
export function repositoryMounts(kind: "read" | "write", tree: string): Mount[] {
  const { commonDir } = repositoryOf(tree) ?? {};
  if (commonDir === undefined) return [];
  // `git gc` would prune a worktree whose `.git` file it cannot see.
  const others = worktreesOf(commonDir).filter((other) => !isWithin(other, tree));
  const markers = others.map((other): Mount => ({ kind: "read", path: childOf(other, ".git") }));
  return isWithin(commonDir, tree) ? markers : [{ kind, path: commonDir }, ...markers];
}

export function worktreesOf(commonDir: string): string[] {
  const entries = childOf(commonDir, "worktrees");
  return entriesOf(entries).flatMap(({ name }) => {
    const marker = namedIn(`${entries}/${name}/gitdir`);
    return marker?.endsWith("/.git") && namedIn(marker) === `${entries}/${name}` ? parentOf(marker) : [];
  });
}

/** The real path that a `.git` or `gitdir` file leads to, or will lead to once that exists. */
export function namedIn(file: string): string | undefined {
  const name = textAt(file).replace(/^gitdir: |[\r\n]+$/g, "");
  if (name === "" || /[\0\uFFFD]/.test(name)) return undefined;
  return realPathOf(name.startsWith("/") ? name : `${parentOf(file)}/${name}`) ?? resolve(parentOf(file), name);
}

export function isGitDir(path: string): boolean {
  const hasStores = ["objects", "refs"].every((name) => statOf(childOf(path, name)));
  return hasStores && /^(ref: refs\/|[0-9a-f]{40})/.test(textAt(childOf(path, "HEAD")));
}

/** A submodule's git directory names its tree in `core.worktree`, and a separate one can. */
function namesTree(gitDir: string, tree: string): boolean {
  const settings = ["config", "config.worktree"].map((name) => textAt(childOf(gitDir, name))).join("\n");
  const values = Array.from(settings.matchAll(/^[ \t]*worktree ?= ?(.*)$/gm), ([, value = ""]) => value.trim());
  return values.some((value) => resolve(gitDir, value.replace(/^"|"$/g, "")) === tree);
}

function textAt(file: string): string {
  const found = sight(file);
  return found?.kind === "file" ? Buffer.from(found.content, "latin1").toString() : "";
}
