// Homebrew, nvm, fnm, Volta, asdf and mise keep each Node in a directory that is named for its version, together with
// the programs that npm installs for it. An upgrade can remove that directory.

import { existsSync, readdirSync } from "node:fs";
import { quoteWords } from "../base/quote.js";

const HOMEBREW = /^(.*)\/Cellar\/([^/]+)\/[^/]+(\/.*)$/;
const VERSIONED = /^(.*\/(?:node|nodejs|node@\d+|node-versions))\/(v?\d+\.\d+\.\d+[^/]*)(\/.*)$/;
/** Node 20 or later, as a name and as the shell's patterns. */
const USABLE_VERSION = /^v?[2-9]\d\./;
const USABLE_VERSION_GLOBS = ["[2-9][0-9].*", "v[2-9][0-9].*"];

/** The parts before and after the Node version in a path, if it has one. */
export function splitAtVersion(path: string): { before: string; after: string } | undefined {
  const [, before, , after] = VERSIONED.exec(path) ?? [];
  return before && after ? { before, after } : undefined;
}

/** The same file through Homebrew's link to the current version. Any other path is given back. */
export function throughStableLink(path: string): string {
  const linked = path.replace(HOMEBREW, "$1/opt/$2$3");
  return existsSync(linked) ? linked : path;
}

/** The path itself while it exists, and then the same file under the newest Node that has it. */
export function afterUpgrade(path: string): string {
  const linked = existsSync(path) ? path : throughStableLink(path);
  const parts = splitAtVersion(path);
  if (existsSync(linked) || !parts || !existsSync(parts.before)) return linked;
  const candidates = readdirSync(parts.before)
    .filter((version) => USABLE_VERSION.test(version))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((version) => `${parts.before}/${version}${parts.after}`);
  return candidates.find((candidate) => existsSync(candidate)) ?? path;
}

export type SelfCommand = readonly [node: string, script: string];

/** The last step of `searchScript`, by which a line that has one is recognised. */
export const SEARCH_END = 'exec "$node" "$script" "$@"';

/**
 * A script for sh that starts sayso with its arguments, under another of the version manager's Nodes if this one has been
 * removed. It never looks on PATH, which a project may have put its own Node on. `ifGone` must end the script.
 */
export function searchScript([node, script]: SelfCommand, ifGone: string): string {
  const check = `[ -e "$node" ] && [ -e "$script" ] || { ${ifGone}; }`;
  return [...searchSteps("node", node), ...searchSteps("script", script), check, SEARCH_END].join("; ");
}

function searchSteps(variable: string, path: string): string[] {
  const assignment = `${variable}=${quoteWords([path])}`;
  const parts = splitAtVersion(path);
  if (!parts) return [assignment];
  const globs = USABLE_VERSION_GLOBS.map((glob) => `${quoteWords([parts.before])}/${glob}${quoteWords([parts.after])}`);
  // The shell sorts what it finds, so the highest major version comes last and stays.
  return [assignment, `[ -e "$${variable}" ] || for f in ${globs.join(" ")}; do [ -e "$f" ] && ${variable}=$f; done`];
}
