// One round through all that a guard looks after.
import { SHARED_DIRECTORIES } from "../../paths/agent-settings.js";
import { childOf, isWithin, nameOf, parentOf } from "../../paths/disk.js";
import { deniedBy } from "../files/deny-rules.js";
import { entriesOf, realPathOf, statOf } from "../files/look.js";
import { type Sight, sight } from "../files/sight.js";
import { isGitDir, namedIn } from "../repository.js";
import { settingsIn } from "./agent-places.js";
import { check, type PathRule } from "./check.js";
import { listIndex } from "./git-index.js";
import { expected, guards, type ProjectGuard } from "./guard.js";
import { makeListable } from "./take-out.js";

const reason = "git would act on it outside confinement";
/** These say what a confined command may leave at a path, besides what was there. */
const NOTHING: PathRule = { reason, allows: (now) => !now };
const DIRECTORY: PathRule = { reason, allows: (now) => !now || now.kind === "directory" };
const CONFIG: PathRule = { reason, isConfig: true };
const SETTING: PathRule = { reason: "a confined command may not change an agent's settings" };
const FIXED: PathRule = { reason: "it is part of git's or an agent's settings, or a deny rule names it" };
/** With such a HEAD, git can take a directory of the project for a bare repository. */
const NO_HEAD: PathRule = {
  reason,
  allows: (now) =>
    !now || now.kind === "directory" || (now.kind === "file" && !/^(ref:|[\da-f]{40})/i.test(now.content)),
};

export class Round {
  /** The directories in which a change calls for another round, and the configs that were found. */
  readonly directories = new Set<string>();
  readonly configs: string[] = [];
  /** For each of the agents' settings that git tracks, the object that it is staged as. */
  readonly staged = new Map<string, string>();
  private readonly visited = new Set<string>();
  private readonly failures: unknown[] = [];

  /** A hasty round follows an event at once, so it leaves a missing or empty file to the next: git may be writing it. */
  constructor(
    private readonly guard: ProjectGuard,
    private readonly isHasty = false,
  ) {}

  /** It does all that it can before it throws. */
  async run(): Promise<this> {
    const { scope, paths } = this.guard;
    for (const root of scope.roots) await this.checkSettings(root);
    for (const tree of [...scope.roots, ...scope.nested]) await this.checkTree(tree, []);
    for (const gitDir of scope.gitDirs) await this.checkGitDir(gitDir, []);
    for (const path of scope.fixed) await this.check(path, this.suspectsIn(`path ${path}`), FIXED);
    for (const glob of scope.deniedGlobs) await this.checkDenied(glob);
    for (const path of paths) if (!this.visited.has(path) && !statOf(parentOf(path))) expected.delete(path);
    if (this.failures.length > 0) throw this.failures[0];
    return this;
  }

  /**
   * Notes an area as this guard's, and gives all the guards that stand over it, or over the area that led there. The guard of
   * a command that has yet to start is not among them, so its first round blames it for nothing.
   */
  private suspectsIn(area: string, inherited: ProjectGuard[] = []): ProjectGuard[] {
    this.guard.areas.add(area);
    return [...guards].filter((guard) => guard.areas.has(area) || inherited.includes(guard));
  }

  private async check(path: string, suspects: ProjectGuard[], rule: PathRule, look = sight): Promise<void> {
    const now = look(path);
    this.guard.paths.add(path);
    this.visited.add(path);
    this.directories.add(parentOf(path));
    if (this.isHasty && (!now || (now.kind === "file" && now.content === ""))) return;
    await check({ path, now, suspects }, rule).catch((error: unknown) => this.failures.push(error));
  }

  private async checkSettings(root: string): Promise<void> {
    if (realPathOf(root) !== root) return;
    const suspects = this.suspectsIn(`settings ${root}`);
    const shared = entriesOf(root).filter(({ name }) => SHARED_DIRECTORIES.includes(name));
    for (const directory of [root, ...shared.map(({ name }) => childOf(root, name))]) await this.open(directory);
    // Those that were there before are looked at too, since a link can be removed.
    const { settings } = this.guard;
    settings[root] = [...new Set([...(settings[root] ?? []), ...settingsIn(root)])];
    for (const path of settings[root]) await this.check(path, suspects, SETTING);
  }

  private async checkDenied(glob: string): Promise<void> {
    const { trees } = this.guard.scope;
    const suspects = this.suspectsIn(`glob ${glob} ${trees}`);
    const since = Math.min(...suspects.map(({ startedAt }) => startedAt));
    // A new link that fits the glob leads to an older file, which was not planted.
    const isNew = (path: string): boolean => (statOf(path)?.ctimeMs ?? 0) >= since;
    const found = deniedBy(glob, trees).filter((path) => this.isInScope(path) && !this.visited.has(path));
    for (const path of found) await this.check(path, isNew(path) ? suspects : [], FIXED);
  }

  /** A directory in which git may look for a repository. */
  private async checkTree(tree: string, inherited: ProjectGuard[]): Promise<void> {
    const marker = childOf(tree, ".git");
    if (this.visited.has(marker) || realPathOf(tree) !== tree) return;
    const suspects = this.suspectsIn(`tree ${tree}`, inherited);
    const look = (): Sight | undefined => {
      const found = sight(marker);
      return found && { ...found, leadsTo: found.kind === "file" ? namedIn(marker) : realPathOf(marker) };
    };
    const leadsToGuarded = (now: Sight): boolean => now.kind !== "link" && this.isInScope(now.leadsTo ?? "");
    await this.check(childOf(tree, "HEAD"), suspects, NO_HEAD);
    await this.check(marker, suspects, { reason, allows: (now) => !now || leadsToGuarded(now) }, look);
    const gitDir = expected.get(marker)?.leadsTo;
    if (gitDir === undefined || !this.isInScope(gitDir)) return;
    await this.checkGitDir(gitDir, suspects);
    await this.checkIndex(gitDir, tree, suspects);
  }

  /** `git status` enters each repository that the index names. */
  private async checkIndex(gitDir: string, tree: string, suspects: ProjectGuard[]): Promise<void> {
    const index = childOf(gitDir, "index");
    // Git would wait on a pipe, and a link could lead to a file that changes unnoticed.
    const unlessFile = (path: string): Sight | undefined => (statOf(path)?.isFile() ? undefined : sight(path));
    for (const path of [index, childOf(gitDir, "HEAD")]) await this.check(path, suspects, NOTHING, unlessFile);
    const listing = await listIndex(gitDir, tree);
    const { areas } = this.guard;
    if (listing.failure && !this.isHasty) {
      // What git could not read before the command either is no sign of anything.
      if (suspects.length > 0 && !areas.has(listing.failure.key)) this.failures.push(listing.failure.error);
      areas.add(listing.failure.key);
    }
    for (const [path, object] of listing.settings) this.staged.set(childOf(tree, path), object);
    // Such a path leads out of the project, or cannot be spelled here.
    const isAstray = (path: string): boolean => /^\/|\/$|(^|\/)\.{0,2}(\/|$)|\uFFFD/.test(path);
    const astray = listing.gitlinks.filter(isAstray).map((path) => `gitlink ${path}`);
    const isFirstRound = !guards.has(this.guard);
    if (isFirstRound) for (const area of astray) areas.add(area);
    // An index that has gained such a path is taken out whole.
    if (astray.some((area) => !areas.has(area))) return this.check(index, suspects, NOTHING);
    for (const path of listing.gitlinks) if (!isAstray(path)) await this.checkTree(childOf(tree, path), suspects);
  }

  private async checkGitDir(gitDir: string, inherited: ProjectGuard[]): Promise<void> {
    const at = (name: string): string => childOf(gitDir, name);
    if (this.visited.has(at("config")) || !(await this.open(gitDir))) return;
    const suspects = this.suspectsIn(`git ${gitDir}`, inherited);
    for (const path of [at("config"), at("config.worktree")]) {
      await this.check(path, suspects, CONFIG);
      if (expected.get(path)?.kind === "file") this.configs.push(path);
    }
    const common = parentOf(parentOf(gitDir));
    // A worktree's entry may name the repository that it lies in. Any other `commondir` would bring another config.
    const isEntry = nameOf(parentOf(gitDir)) === "worktrees" && this.isInScope(common);
    const allows = (now: Sight | undefined): boolean =>
      !now || (isEntry && now.kind === "file" && now.content === "../..\n");
    await this.check(at("commondir"), suspects, { reason, allows });
    if (isEntry) await this.checkGitDir(common, suspects);
    for (const hook of await this.checkAndList(at("hooks"), suspects)) {
      if (!hook.endsWith(".sample")) await this.check(hook, suspects, NOTHING);
    }
    for (const entry of await this.checkAndList(at("worktrees"), suspects)) {
      await this.check(entry, suspects, DIRECTORY);
      await this.checkGitDir(entry, suspects);
    }
    await this.checkModules(at("modules"), suspects);
  }

  /** A submodule's name may hold slashes, so its git directory may lie at any depth. */
  private async checkModules(directory: string, suspects: ProjectGuard[]): Promise<void> {
    for (const entry of await this.checkAndList(directory, suspects)) {
      if (statOf(entry)?.isFile()) continue;
      await this.check(entry, suspects, DIRECTORY);
      await (isGitDir(entry) ? this.checkGitDir(entry, suspects) : this.checkModules(entry, suspects));
    }
  }

  private async checkAndList(directory: string, suspects: ProjectGuard[]): Promise<string[]> {
    await this.check(directory, suspects, DIRECTORY);
    return (await this.open(directory)) ? entriesOf(directory).map(({ name }) => childOf(directory, name)) : [];
  }

  /** False if it is not a directory, or is reached through a link. */
  private async open(directory: string): Promise<boolean> {
    if (!statOf(directory)?.isDirectory() || realPathOf(directory) !== directory) return false;
    await makeListable(directory).catch((error: unknown) => this.failures.push(error));
    this.directories.add(directory);
    return true;
  }

  private isInScope(path: string): boolean {
    const { trees, gitDirs } = this.guard.scope;
    return [...trees, ...gitDirs].some((place) => isWithin(path, place));
  }
}
