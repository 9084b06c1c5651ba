// What confinement makes of a path: whose it is, and whether a confined command could reach it.
import { childOf, type Disk, isWithin, lineage, nameOf, parentOf } from "../../paths/disk.js";
import type { Projects } from "../../paths/projects.js";
import type { PolicyRule } from "../../policy/policy-rule.js";
import { isShared } from "../../shell/runs/shared-places.js";
import { Credentials } from "../../shell/secrets/credentials.js";
import type { Covers } from "../covers.js";

const SYSTEM_DIRECTORY =
  /^\/(etc|s?bin|lib\w*|boot|dev|proc|sys|run)(\/|$)|^\/(usr|var|opt|home)$|^\/(usr|var)\/(local|s?bin|lib\w*|share)$|\/s?bin$/;
const inProject = (...hooks: string[]): string[] => hooks.flatMap((hook) => [`.husky/${hook}`, `.githooks/${hook}`]);
/** By git's subcommand, the files which show that it runs the project's code. */
const HOOKS = new Map([
  ["commit", [".husky", ".githooks", ".git/hooks/pre-commit", ".git/hooks/commit-msg"]],
  ["checkout", inProject("post-checkout")],
  ["switch", inProject("post-checkout")],
  ["merge", inProject("post-merge", "pre-merge-commit", "commit-msg")],
  ["rebase", inProject("pre-rebase", "post-checkout", "post-rewrite")],
]);

export class Ground {
  private readonly credentials: Credentials;
  private readonly trusts = new Map<string, PolicyRule | undefined>();

  constructor(
    private readonly disk: Disk,
    readonly projects: Projects,
    private readonly covers: Covers,
  ) {
    this.credentials = new Credentials(disk, projects);
  }

  /** The rule that trusts the project around a path. */
  trustOf(path: string): PolicyRule | undefined {
    if (!this.trusts.has(path)) this.trusts.set(path, this.covers.findTrustedProject(path)?.source);
    return this.trusts.get(path);
  }

  isScratch(path: string): boolean {
    return this.projects.scratchAround(path) !== undefined;
  }

  /** What a command that works in this directory may change. There is none in scratch, or where settings and programs live. */
  projectAt(directory: string): string | undefined {
    const { projects } = this;
    const known = projects.around(directory);
    if (this.isScratch(directory)) return undefined;
    if (known !== undefined && this.trustOf(known)) return this.canOpen(known) ? known : undefined;
    // Trust in a directory that is no work tree, or in a part of one, opens that directory alone.
    const trusted =
      this.trustOf(directory) && lineage(directory).findLast((one) => this.trustOf(one) && this.canOpen(one));
    if (trusted && this.trustOf(directory)?.rule.within !== undefined) return trusted;
    const tree = known ?? directory;
    if (!this.canOpen(tree)) return undefined;
    const isHidden = isWithin(tree, projects.home) && tree.includes("/.", projects.home.length);
    const isPlace = projects.workTreeOf(tree) !== undefined || !(isHidden || SYSTEM_DIRECTORY.test(tree));
    return isPlace ? tree : undefined;
  }

  /** Home, what is above it and credentials stay closed, whatever allows the command. */
  canOpen(path: string): boolean {
    return !isWithin(this.projects.home, path) && !this.credentials.at(path);
  }

  /** Whether every confined command of this request sees it. */
  isInSight(path: string): boolean {
    const { own } = this.projects;
    return path === "/" || (own !== undefined && isWithin(path, own)) || this.isScratch(path) || this.isSystem(path);
  }

  /** The toolchains and caches under home are left out, since a confined command may be given others. */
  private isSystem(path: string): boolean {
    return !isWithin(path, this.projects.home) && isShared(path, this.projects);
  }

  /** Whether it holds only what was installed or downloaded, which any look may read. */
  isShared(path: string): boolean {
    return isShared(path, this.projects);
  }

  /** Whether it is the request's own project, one of its worktrees, or trusted. */
  isFamiliar(path: string): boolean {
    const { own } = this.projects;
    return (own !== undefined && this.projects.isIn(path, own)) || this.trustOf(path) !== undefined;
  }

  /** Whether a program lies in a trusted work tree, where confined code can rewrite it. A version manager's clone is none. */
  isProjectsProgram(path: string): boolean {
    const tree = this.isShared(path) ? undefined : this.projects.workTreeOf(path);
    return tree !== undefined && !nameOf(tree).startsWith(".") && this.trustOf(path) !== undefined;
  }

  kindOf(path: string): string | undefined {
    return this.disk.inspect(path)?.kind;
  }

  /** Whether git would find a repository there whose config confined code can write: one in scratch, or nested in a trusted project. */
  isUnguardedRepository(directory: string): boolean {
    const { projects } = this;
    const tree = projects.workTreeOf(directory);
    if (tree === undefined) return this.isScratch(directory) && this.kindOf(childOf(directory, "HEAD")) !== undefined;
    const main = projects.inMainTree(tree);
    // A person who has trusted this very repository knows it.
    if (this.trustOf(main)?.rule.within === main) return false;
    const outer = projects.workTreeOf(parentOf(main));
    const isNested = outer !== undefined && !!this.trustOf(outer) && this.kindOf(childOf(main, ".git")) === "directory";
    return isNested || this.isScratch(main);
  }

  /** Whether this subcommand of git's would run hooks there. */
  hasHooks(directory: string, subcommand: string): boolean {
    const tree = this.projects.workTreeOf(directory);
    if (tree === undefined) return false;
    const main = this.projects.inMainTree(tree);
    return (HOOKS.get(subcommand) ?? []).some((name) =>
      this.kindOf(this.disk.resolve(childOf(name.startsWith(".git/") ? main : tree, name)).path),
    );
  }
}
