// What is guarded while a command runs, and the covers that refuse changes to as much of it as exists.
import { readlinkSync } from "node:fs";
import { resolve } from "node:path";
import { isAgentSetting, SHARED_DIRECTORIES } from "../../paths/agent-settings.js";
import { childOf, expandHome, isWithin, lineage, nameOf, parentOf } from "../../paths/disk.js";
import { splitGlob } from "../../paths/glob.js";
import { deniedBy } from "../files/deny-rules.js";
import { type Layout, withPins } from "../files/layout.js";
import { entriesOf, realPathOf, search, statOf } from "../files/look.js";
import { type Cover, mountAround } from "../files/mounts.js";
import { sight } from "../files/sight.js";
import { repositoryOf, worktreesOf } from "../repository.js";
import type { Setting } from "../setting.js";
import { settingsIn, workplaceMounts } from "./agent-places.js";
import { entriesOfConfig } from "./config-changes.js";

/** How far links and includes are followed, and how much of a directory of settings is searched for links. */
const MAX_STEPS = 10;
const SEARCHED = { entries: 2000, depth: 2 };

export interface GuardScope {
  stateDir: string;
  /** The directories that the command may change, other than scratch. */
  trees: string[];
  /** Their repositories. */
  gitDirs: string[];
  /** Where an agent or git may be started: the trees, and the way from them to the command's directory. */
  roots: string[];
  /** The repositories directly in a tree that is none itself, such as a folder of projects. */
  nested: string[];
  /** Other paths that must stay as they are, or stay absent. */
  fixed: string[];
  /** The globs of deny rules that may come to match more paths. */
  deniedGlobs: string[];
}

export async function scopeOf(setting: Setting, { mounts }: Layout): Promise<{ scope: GuardScope; covers: Cover[] }> {
  const { stateDir, profile, cwd } = setting;
  const isWritable = (path: string): boolean => mountAround(path, mounts)?.kind === "write";
  const opened = profile.writes.map(splitGlob).flatMap(({ fixed, rest }) => (rest === "**" ? fixed : []));
  const given = [...profile.projects, ...opened].filter((tree) => isWritable(tree) && realPathOf(tree) === tree);
  const gitDirs = unique(given.flatMap((tree) => repositoryOf(tree)?.commonDir ?? [])).filter(isWritable);
  const isInside = (path: string): boolean => [...given, ...gitDirs].some((tree) => isWithin(path, tree));
  const workplaces = given.flatMap(workplaceMounts).map(({ path }) => path);
  const trees = unique([...given, ...workplaces, ...gitDirs.flatMap(worktreesOf).filter(isInside)]);
  const onTheWay = lineage(cwd).filter(
    (one) => given.some((tree) => isWithin(one, tree)) && !/\/\.git(\/|$)/.test(one),
  );
  const roots = unique([...trees, ...onTheWay]);
  const nested = given.filter((tree) => !hasGit(tree)).flatMap((tree) => directoriesIn(tree).filter(hasGit));

  const settings = roots.flatMap(settingsIn);
  const hasWildcard = (glob: string): boolean => !["", "**"].includes(splitGlob(glob).rest);
  const denied = profile.deniedWrites.flatMap((glob) =>
    hasWildcard(glob) ? deniedBy(glob, given) : splitGlob(glob).fixed,
  );
  const named = [...settings.flatMap(linksAmong), ...denied];
  for (const gitDir of gitDirs) named.push(...(await namedByConfig(setting, childOf(gitDir, "config"), MAX_STEPS)));
  const fixed = unique(named.flatMap((path) => waysTo(path, MAX_STEPS))).filter(isInside);

  const frozen = [...settings, ...fixed, ...gitDirs.map((gitDir) => childOf(gitDir, "hooks")), ...given.flatMap(ties)];
  const covers = [
    ...gitDirs.filter((path) => mountAround(path, mounts)?.path !== path).map((path): Cover => ({ kind: "pin", path })),
    ...unique(frozen)
      .filter((path) => realPathOf(path) === path && !isSharedDirectory(path))
      .map((path): Cover => ({ kind: "freeze", path })),
  ];
  const deniedGlobs = profile.deniedWrites.filter(hasWildcard);
  return { scope: { stateDir, trees, gitDirs, roots, nested, fixed, deniedGlobs }, covers: withPins(covers, mounts) };
}

const unique = (paths: string[]): string[] => [...new Set(paths)];

const hasGit = (directory: string): boolean => !!statOf(childOf(directory, ".git"));

const directoriesIn = (directory: string): string[] =>
  entriesOf(directory).flatMap((entry) => (entry.isDirectory() ? childOf(directory, entry.name) : []));

const isSharedDirectory = (path: string): boolean => SHARED_DIRECTORIES.includes(nameOf(path));

/** The files that tie a worktree or a submodule to its repository. */
function ties(tree: string): string[] {
  const marker = childOf(tree, ".git");
  if (!statOf(marker)?.isFile()) return [];
  const gitDir = repositoryOf(tree)?.gitDir;
  return [marker, ...(gitDir ? ["commondir", "gitdir"].map((name) => childOf(gitDir, name)) : [])];
}

/** The links at or in a setting, through which its content could be changed. */
function linksAmong(setting: string): string[] {
  if (!statOf(setting)?.isSymbolicLink()) {
    return search(setting, SEARCHED.entries, (path, entry, depth) => {
      if (!isAgentSetting(path.slice(parentOf(parentOf(setting)).length))) return "skip";
      if (entry.isSymbolicLink()) return "take";
      return depth < SEARCHED.depth ? "enter" : "skip";
    }).found;
  }
  if (!isSharedDirectory(setting)) return [setting];
  const inside = entriesOf(realPathOf(setting) ?? setting).map(({ name }) => name);
  const names = inside.filter((name) => isAgentSetting(`${nameOf(setting)}/${name}`));
  return names.map((name) => childOf(setting, name));
}

/** The links on the way to a path, and where they end, whether or not anything is there. */
function waysTo(path: string, steps: number): string[] {
  const link = lineage(path).findLast((step) => statOf(step)?.isSymbolicLink());
  if (link === undefined || steps === 0) return [path];
  return [link, ...waysTo(resolve(parentOf(link), readlinkSync(link)) + path.slice(link.length), steps - 1)];
}

/** The files that a config includes, and a directory of hooks that is not among the project's own files. */
async function namedByConfig(setting: Setting, file: string, steps: number): Promise<string[]> {
  const real = realPathOf(file) ?? file;
  const found = sight(real);
  const named = real === file ? [] : [file];
  if (found?.kind !== "file" || steps === 0 || !/\[include|hookspath.*\.git\//i.test(found.content)) return named;
  for (const [key, value] of (await entriesOfConfig(setting.stateDir, found.content)) ?? []) {
    const path = (from: string): string => resolve(from, expandHome(value, setting.home));
    if (key === "core.hookspath" && /(^|\/)\.git\//.test(value)) named.push(path(parentOf(parentOf(file))));
    if (!/^include(if\..*)?\.path$/.test(key)) continue;
    named.push(path(parentOf(file)), ...(await namedByConfig(setting, path(parentOf(file)), steps - 1)));
  }
  return named;
}
