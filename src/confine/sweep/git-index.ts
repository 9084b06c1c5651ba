// Has git list a repository's index, in a way that runs nothing which the repository names.
import { once } from "node:events";
import { join } from "node:path";
import { isAgentSetting } from "../../paths/agent-settings.js";
import { entriesOf, statOf } from "../files/look.js";
import { failureOf, startProgram, textOf, WARY_GIT } from "../programs.js";

const MAX_REMEMBERED = 100;

const indexes = new Map<string, { stamp: string; listing: IndexListing }>();

export interface IndexListing {
  /** The paths of nested repositories, which `git status` enters. */
  gitlinks: string[];
  /** The object that each of the agents' settings is staged as. */
  settings: Map<string, string>;
  /** If git could not read the index. The key is the same for as long as the index is. */
  failure?: { error: Error; key: string };
}

/** It runs git only when the index has changed. */
export async function listIndex(gitDir: string, tree: string): Promise<IndexListing> {
  const listing: IndexListing = { gitlinks: [], settings: new Map() };
  const parts = entriesOf(gitDir).filter(({ name }) => /^(index$|sharedindex\.)/.test(name));
  if (parts.length === 0) return listing;
  const stamp = parts.map(({ name }) => statOf(join(gitDir, name))).map((stats) => `${stats?.ino} ${stats?.ctimeMs}`);
  const known = indexes.get(gitDir);
  if (known?.stamp === stamp.join()) return known.listing;
  const words = ["git", "-c", "core.fsmonitor=false", "ls-files", "--stage", "-z"];
  const env = { ...WARY_GIT.env, GIT_DIR: gitDir, GIT_WORK_TREE: tree };
  const git = startProgram(words, { ...WARY_GIT, cwd: tree, env, stdio: ["ignore", "pipe", "pipe"] });
  // A large index is never held whole.
  let unfinished = "";
  git.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = (unfinished + chunk).split("\0");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const path = line.slice(line.indexOf("\t") + 1);
      if (line.startsWith("16")) listing.gitlinks.push(path);
      else if (isAgentSetting(path)) listing.settings.set(path, line.split(" ")[1] ?? "");
    }
  });
  const [[status], complaint] = await Promise.all([once(git, "close").catch(() => []), textOf(git, 2)]);
  if (status !== 0) {
    const isGone = !statOf(join(gitDir, "index")) || !statOf(tree);
    return isGone ? listing : { ...listing, failure: { error: failureOf(words, complaint), key: `index ${stamp}` } };
  }
  if (indexes.size >= MAX_REMEMBERED) indexes.clear();
  indexes.set(gitDir, { stamp: stamp.join(), listing });
  return listing;
}
