// Git takes a hidden file for a changed one, and would fail on it or commit the change. So a tracked file is never hidden.
import { childOf, isWithin } from "../../paths/disk.js";
import { runProgram } from "../programs.js";
import { entriesOf, statOf } from "./look.js";

/** These paths of a project, less what git tracks there. */
export async function untracked(project: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0 || !statOf(childOf(project, ".git"))) return [...paths];
  const git = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "safe.directory=*"];
  // If git cannot tell, all of them are hidden.
  const listing = await runProgram([...git, "ls-files", "-z", "--", ...paths], { cwd: project }).catch(() => "");
  const tracked = listing.split("\0").flatMap((name) => (name ? childOf(project, name) : []));
  const rest = (path: string): string[] => {
    if (!tracked.some((file) => isWithin(file, path))) return [path];
    return entriesOf(path).flatMap(({ name }) => rest(childOf(path, name)));
  };
  return paths.flatMap(rest);
}
