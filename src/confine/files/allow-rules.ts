// From the globs of `reads` and `writes` rules to mounts, with the credentials in them hidden.
import { type Dirent, mkdirSync } from "node:fs";
import { IN_HOME, isCredentialPath } from "../../base/credential-names.js";
import { isAgentSetting } from "../../paths/agent-settings.js";
import { childOf, isWithin, nameOf, parentOf } from "../../paths/disk.js";
import { splitGlob } from "../../paths/glob.js";
import { repositoryOf } from "../repository.js";
import type { Setting } from "../setting.js";
import { fitsGlob, mayFitBelow, UNSEARCHED } from "./globs.js";
import { entriesOf, ifReachable, realPathOf, search, statOf } from "./look.js";
import type { Mount } from "./mounts.js";

const MAX_SEARCHED = 50_000;
/** Every mount slows every command. */
const MAX_MOUNTS = 200;
/** A listing that has not changed gives the same entries again, so each name is tested once for being a credential. */
const judged = new WeakMap<Dirent, boolean>();

type MountKind = "read" | "write";

export interface OpenedByRules {
  mounts: Mount[];
  credentials: string[];
  /** The repositories and agents' settings in what it may write. A wildcard opens no name that starts with a dot. */
  settings: string[];
  /** Whole sentences on what had to stay closed. */
  warnings: string[];
}

export function openByRules(setting: Setting): OpenedByRules {
  const { profile, home } = setting;
  const opened: OpenedByRules = { mounts: [], credentials: [], settings: [], warnings: [] };
  const isInProject = (path: string): boolean => profile.projects.some((tree) => isWithin(path, tree));
  const pathsOf = (kind: MountKind, globs: string[]): { kind: MountKind; path: string }[] =>
    globs
      .filter((glob) => !isInProject(splitGlob(glob).fixed))
      .flatMap((glob) => openedBy(glob, kind, setting))
      .filter((path) => !isInProject(path) && !/^\/(proc|dev|sys)(\/|$)/.test(path))
      .map((path) => ({ kind, path }));
  const wanted = [...pathsOf("read", profile.reads), ...pathsOf("write", profile.writes)];
  if (wanted.length > MAX_MOUNTS)
    opened.warnings.push(`Rules open more than ${MAX_MOUNTS} places, so some stayed closed.`);
  for (const mount of wanted.slice(-MAX_MOUNTS)) {
    const credentials = credentialsIn(mount.path, home)?.filter((credential) => !isInProject(credential));
    if (!credentials) {
      const limit = MAX_SEARCHED.toLocaleString("en");
      opened.warnings.push(`${mount.path} stayed closed: sayso looks for credentials among at most ${limit} files.`);
    } else if (!credentials.includes(mount.path)) {
      opened.mounts.push(mount);
      opened.credentials.push(...credentials);
      if (mount.kind === "write") opened.settings.push(...guardedIn(mount.path, profile.projects));
    }
  }
  return opened;
}

/** The real files and directories that a glob opens. Home itself stays closed, with its dotfiles. */
function openedBy(glob: string, kind: MountKind, { home, ticket }: Setting): string[] {
  const { fixed, rest } = splitGlob(glob);
  if (rest === "**" && isWithin(home, fixed || "/")) {
    const open = entriesOf(home).filter((entry) => !entry.name.startsWith(".") && !entry.isSymbolicLink());
    return open.map(({ name }) => childOf(home, name));
  }
  // Only what exists can be mounted. A directory that the command does not name may have been deleted for good.
  const isWanted = rest === "**" && kind === "write" && ticket.command.includes(nameOf(fixed));
  if (isWanted) ifReachable(() => mkdirSync(fixed, { recursive: true }));
  // The judge has resolved the links that a rule may follow. Any other was put there later.
  if (realPathOf(fixed) !== fixed) return [];
  if (rest === "**") return [fixed];
  if (rest === "") return statOf(fixed)?.isFile() ? [fixed] : [];
  return search(fixed, MAX_SEARCHED, (path, entry, depth) => {
    if (entry.isFile()) return fitsGlob(path, fixed, rest, kind === "read") ? "take" : "skip";
    return mayFitBelow(rest, entry.name, depth) ? "enter" : "skip";
  }).found;
}

/** The repositories and agents' settings below a path. The projects' own are left to their guard, which lets git work. */
function guardedIn(root: string, projects: readonly string[]): string[] {
  const own = projects.flatMap((tree) => [tree, repositoryOf(tree)?.commonDir ?? tree]);
  const { found } = search(root, MAX_SEARCHED, (path, { name }, depth) => {
    // The last two names are enough to tell a project's setting. The root's own is left out, since a rule names it.
    const ending = depth === 1 ? name : `${nameOf(parentOf(path))}/${name}`;
    if (name === ".git" || isAgentSetting(ending)) return "take";
    return UNSEARCHED.has(name) || own.includes(path) ? "skip" : "enter";
  });
  return found.filter((path) => !own.some((place) => isWithin(place, path)));
}

/** The credentials at or below a path. Undefined if it holds too much to go through. */
function credentialsIn(root: string, home: string): string[] | undefined {
  const inHome = IN_HOME.map((name) => childOf(home, name));
  if (isCredentialPath(root) || inHome.some((place) => isWithin(root, place))) return [root];
  const { found, isWhole } = search(root, MAX_SEARCHED, (path, entry) => {
    // A directory of source code may well be called `token`, so only its files go by their names.
    if (entry.isDirectory()) return UNSEARCHED.has(entry.name) ? "skip" : "enter";
    if (!judged.has(entry)) judged.set(entry, isCredentialPath(path));
    return judged.get(entry) ? "take" : "skip";
  });
  return isWhole ? [...found, ...inHome.filter((place) => isWithin(place, root))] : undefined;
}
