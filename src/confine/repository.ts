import { localHost } from "../base/local-host.js";
import { Budget } from "../paths/budget.js";
import { childOf, Disk } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import type { Mount } from "./files/mounts.js";

/** The main tree's .git, for a worktree that it lists. */
export function repositoryMounts(kind: "read" | "write", tree: string): Mount[] {
  const main = new Projects(new Disk(localHost, new Budget()), tree).inMainTree(tree);
  return main === tree ? [] : [{ kind, path: childOf(main, ".git") }];
}
