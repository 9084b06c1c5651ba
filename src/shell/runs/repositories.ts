// What a git repository's own files, and the earlier parts of a command, say about its branches.
import { childOf, type Disk } from "../../paths/disk.js";
import type { Projects } from "../../paths/projects.js";
import type { Arg } from "../arg.js";
import type { Repository } from "../rating/program.js";
import { realDirectories, type State } from "../syntax/state.js";

/** A repository that keeps its references in a table has this in place of a branch. */
const NO_NAME = ".invalid";

function firstLine(disk: Disk, file: string): string | undefined {
  return disk.inspect(file)?.kind === "file" ? disk.host.gitLink(file) : undefined;
}

/** In a worktree or a submodule, .git is a file that names the real directory. */
export function gitDirectoryOf(tree: string, disk: Disk): string {
  return disk.resolve(firstLine(disk, childOf(tree, ".git")) ?? ".git", tree).path;
}

/** The branch that a work tree has checked out, if it has one. */
export function branchOf(tree: string, disk: Disk): string | undefined {
  return /^ref: refs\/heads\/(.+)/.exec(firstLine(disk, childOf(gitDirectoryOf(tree, disk), "HEAD")) ?? "")?.[1];
}

/** Follows the branches that one command switches to, and the tags that it makes. */
export class Repositories {
  /** In order. A work tree or a branch that cannot be told is undefined. */
  private readonly switches: { tree?: string; branch?: string }[] = [];
  private readonly tags = new Set<string>();

  constructor(
    private readonly disk: Disk,
    private readonly projects: Projects,
  ) {}

  /** How many different switches there have been. */
  get variety(): number {
    return new Set(this.switches.map(({ tree, branch }) => `${tree} ${branch}`)).size;
  }

  /** The state in which the switch has succeeded. `moves` are the directories that options such as `git -C` name. */
  switchTo(branch: Arg, state: State, moves: Arg[]): State {
    const trees = this.treesOf(state, moves);
    for (const tree of trees) this.switches.push({ tree, branch: branch.unknown ? undefined : branch.text });
    return trees.length === 1 ? { ...state, switched: this.switches.length - 1 } : state;
  }

  noteTag({ text }: Arg): void {
    this.tags.add(text);
  }

  at(state: State, moves: Arg[]): Repository {
    const { disk, projects } = this;
    const trees = this.treesOf(state, moves);
    const inCommon = (name: string): string[] =>
      trees.flatMap((tree) => (tree ? disk.resolve(name, gitDirectoryOf(projects.inMainTree(tree), disk)).path : []));
    return {
      heads: [...new Set(trees.flatMap((tree) => this.headsOf(tree, state)))],
      isTag: (name) =>
        this.tags.has(name) || inCommon(`refs/tags/${name}`).some((path) => disk.inspect(path)?.kind === "file"),
      isDefault: (remote, branch) =>
        inCommon(`refs/remotes/${remote}/HEAD`).some(
          (path) => firstLine(disk, path) === `ref: refs/remotes/${remote}/${branch}`,
        ),
    };
  }

  private treesOf(state: State, moves: Arg[]): (string | undefined)[] {
    const { disk, projects } = this;
    if (state.lost || moves.some((arg) => arg.unknown)) return [undefined];
    const trees = realDirectories(state).map((start) => {
      const directory = moves.reduce((from, move) => disk.resolve(move.text, from).path, start);
      // A directory that is not there yet may become a clone or a worktree.
      return disk.inspect(directory) ? (projects.workTreeOf(directory) ?? projects.home) : undefined;
    });
    return [...new Set(trees)];
  }

  private headsOf(tree: string | undefined, { switched }: State): (string | undefined)[] {
    if (tree === undefined) return [undefined];
    this.disk.budget.spend(this.switches.length);
    const isSure = switched !== undefined && this.switches[switched]?.tree === tree;
    const since = this.switches.slice(isSure ? switched : 0).filter((one) => (one.tree ?? tree) === tree);
    // With no branch checked out, git has nothing to push for HEAD.
    const before = isSure ? [] : [branchOf(tree, this.disk) ?? []].flat();
    return [...before.map((name) => (name === NO_NAME ? undefined : name)), ...since.map(({ branch }) => branch)];
  }
}
