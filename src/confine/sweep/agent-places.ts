// Finds the agents' settings in a directory, from listings that are read again only when they have changed.
import { isAgentSetting, SHARED_DIRECTORIES } from "../../paths/agent-settings.js";
import { childOf, nameOf } from "../../paths/disk.js";
import { entriesOf, statOf } from "../files/look.js";
import type { Mount } from "../files/mounts.js";

const entriesIn = (directory: string): string[] => entriesOf(directory).map(({ name }) => childOf(directory, name));

/** Each is a file, a link, or a directory that is settings all through. */
export function settingsIn(root: string): string[] {
  return entriesOf(root).flatMap(({ name }) => {
    const path = childOf(root, name);
    if (!SHARED_DIRECTORIES.includes(name)) return isAgentSetting(name) ? path : [];
    if (statOf(path)?.isSymbolicLink()) return path;
    return entriesIn(path).filter((inner) => isAgentSetting(`${name}/${nameOf(inner)}`));
  });
}

/** The copies of a project that agents keep beside their settings, as in .claude/worktrees, stay open. */
export function workplaceMounts(tree: string): Mount[] {
  return settingsIn(tree)
    .flatMap(entriesIn)
    .filter((path) => !isAgentSetting(path.slice(tree.length)) && statOf(path)?.isDirectory())
    .map((path) => ({ kind: "write", path }));
}
