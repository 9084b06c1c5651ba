import { realpathSync } from "node:fs";
import { splitAtVersion, throughStableLink, USABLE_VERSION_GLOBS } from "../config/versioned-path.js";
import { quoteWords } from "./bash.js";

export type SelfCommand = readonly [node: string, script: string];

/** The absolute command that starts this sayso, whatever PATH holds later. */
export function selfCommand(): SelfCommand {
  return [throughStableLink(process.execPath), throughStableLink(realpathSync(process.argv[1] ?? ""))];
}

/** The last step of `searchScript`, by which a line that has one is recognised. */
export const SEARCH_END = 'exec "$node" "$script" "$@"';

/**
 * A script for sh that starts sayso with its arguments, under another of the version manager's Nodes if this one has been
 * removed. Undefined where no path names a version. It never looks on PATH, which a project may have put its own Node on.
 */
export function searchScript([node, script]: SelfCommand): string | undefined {
  if (!splitAtVersion(node) && !splitAtVersion(script)) return undefined;
  return [...searchSteps("node", node), ...searchSteps("script", script), SEARCH_END].join("; ");
}

function searchSteps(variable: string, path: string): string[] {
  const assignment = `${variable}=${quoteWords([path])}`;
  const parts = splitAtVersion(path);
  if (!parts) return [assignment];
  const globs = USABLE_VERSION_GLOBS.map((glob) => `${quoteWords([parts.before])}/${glob}${quoteWords([parts.after])}`);
  // The shell sorts what it finds, so the highest major version comes last and stays.
  return [assignment, `[ -e "$${variable}" ] || for f in ${globs.join(" ")}; do [ -e "$f" ] && ${variable}=$f; done`];
}
