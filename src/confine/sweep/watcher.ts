// Calls for a round as soon as something changes in a guarded directory.
import { type FSWatcher, watch } from "node:fs";
import { isAgentSetting, SHARED_DIRECTORIES } from "../../paths/agent-settings.js";
import { childOf, isWithin, nameOf } from "../../paths/disk.js";
import { identityOf } from "../files/look.js";
import type { ProjectGuard } from "./guard.js";

export class GuardWatcher {
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(
    private readonly guard: ProjectGuard,
    private readonly onChange: () => void,
  ) {}

  /** Watches these directories, and no others. */
  follow(directories: Iterable<string>): void {
    const wanted = new Map(
      Array.from(directories, (directory) => [`${identityOf(directory)} ${directory}`, directory]),
    );
    for (const [key, watcher] of this.watchers) {
      if (wanted.delete(key)) continue;
      watcher.close();
      this.watchers.delete(key);
    }
    for (const [key, directory] of wanted) {
      try {
        const watcher = watch(directory, (_event, name) => this.matters(directory, name ?? "") && this.onChange());
        this.watchers.set(key, watcher.on("error", this.onChange));
      } catch {
        // The directory is absent, or the system has no watch to spare. The round of each second covers it.
      }
    }
  }

  private matters(directory: string, name: string): boolean {
    const path = childOf(directory, name);
    return (
      this.guard.paths.has(path) ||
      /\/(hooks|modules|worktrees)$/.test(directory) ||
      SHARED_DIRECTORIES.includes(name) ||
      isAgentSetting(`${nameOf(directory)}/${name}`) ||
      this.guard.scope.fixed.some((fixed) => isWithin(fixed, path))
    );
  }
}
