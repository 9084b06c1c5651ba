import { isAgentSetting } from "./agent-settings.js";
import { childOf, type Disk, isWithin, lineage, nameOf, parentOf } from "./disk.js";

/** Names whose content decides what git or a shell does next, or that hold secrets. */
const PROTECTED = /\/(\.git|\.env[^/]*)(\/|$)/i;

/** Whether a path in a project is one that trusting the project does not open. */
export function isProtected(path: string, root: string): boolean {
  const relative = path.slice(root.length);
  return path === root || PROTECTED.test(relative) || isAgentSetting(relative);
}

/** Tells which project a real path belongs to, for one request. */
export class Projects {
  private readonly trees = new Map<string, string | undefined>();
  private readonly mains = new Map<string, string | undefined>();
  private realHome?: string;

  private readonly disk: Disk;

  /** `start` is the real directory of the request. */
  constructor(
    disk: Disk,
    readonly start: string,
  ) {
    this.disk = disk.aside();
  }

  get home(): string {
    this.realHome ??= this.disk.resolve(this.disk.host.home).path;
    return this.realHome;
  }

  /** The git work tree around the request's directory, else that directory. Home and what is above it are no project. */
  get own(): string | undefined {
    return this.workTreeOf(this.start) ?? (this.canBeProject(this.start) ? this.start : undefined);
  }

  /** The project that a path is in, if it is in one. */
  around(path: string): string | undefined {
    const { own } = this;
    return this.workTreeOf(path) ?? (own !== undefined && isWithin(path, own) ? own : undefined);
  }

  /** Whether a path is in a project, or in any worktree of the same repository. */
  isIn(path: string, project: string): boolean {
    return isWithin(path, project) || isWithin(this.inMainTree(path), this.inMainTree(project));
  }

  /** The temporary directory that a path is below, unless it is in or above home or the request's own project. */
  scratchAround(path: string): string | undefined {
    const roots = this.scratchRoots();
    const root = roots.filter((one) => isWithin(path, one)).sort((a, b) => b.length - a.length)[0];
    if (root === undefined) return undefined;
    // A project or a home that lies in /tmp is not scratch for that.
    const kept = [this.home, this.own].filter((place) => place !== undefined && isWithin(place, root)) as string[];
    return kept.some((place) => isWithin(path, place) || (path !== root && isWithin(place, path))) ? undefined : root;
  }

  /** The same place in the repository's main work tree, for a path in a worktree which that repository lists. */
  inMainTree(path: string): string {
    const tree = this.workTreeOf(path);
    if (tree === undefined) return path;
    if (!this.mains.has(tree)) this.mains.set(tree, this.findMain(tree));
    const main = this.mains.get(tree);
    return main === undefined ? path : main + path.slice(tree.length);
  }

  scratchRoots(): string[] {
    const roots = this.disk.host.scratch.map((path) => this.disk.resolve(path).path);
    return roots.filter((root) => root !== "/" && root !== this.home);
  }

  private canBeProject(directory: string): boolean {
    return !isWithin(this.home, directory) && !this.disk.host.scratch.includes(directory);
  }

  workTreeOf(path: string): string | undefined {
    if (!this.trees.has(path)) {
      const hasGit = (directory: string): boolean =>
        /^(file|directory)$/.test(this.disk.inspect(childOf(directory, ".git"))?.kind ?? "");
      const candidates = /^\/(proc|dev)\//.test(path) ? [] : lineage(path).filter((one) => this.canBeProject(one));
      this.trees.set(path, candidates.find(hasGit));
    }
    return this.trees.get(path);
  }

  /** Anyone can write a `.git` file, so the repository must point back at it. */
  private findMain(tree: string): string | undefined {
    const marker = childOf(tree, ".git");
    const entry = this.follow(marker);
    if (entry === undefined || !parentOf(entry).endsWith("/.git/worktrees") || nameOf(entry) === "") return undefined;
    return this.follow(childOf(entry, "gitdir")) === marker ? parentOf(parentOf(parentOf(entry))) : undefined;
  }

  private follow(file: string): string | undefined {
    const link = this.disk.inspect(file)?.kind === "file" ? this.disk.host.gitLink(file) : undefined;
    return link === undefined ? undefined : this.disk.resolve(link, parentOf(file)).path;
  }
}
