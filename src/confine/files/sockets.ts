// A mount that cannot be written still lets a process connect to a socket in it, so the host's sockets are hidden one by one.
import { readFileSync } from "node:fs";
import { childOf, nameOf, parentOf } from "../../paths/disk.js";
import { realPathOf, search, statOf } from "./look.js";

const MAX_ENTRIES = 20_000;
const SEARCH_DEPTH = 4;

/** The names that sockets were bound to in a network namespace. They may be relative, or out of date. */
function boundNames(netTables: string): Set<string> {
  const lines = readFileSync(`${netTables}/unix`, "utf8").matchAll(/^\w+:(?: +\w+){6} ([^@].*)$/gm);
  return new Set(Array.from(lines, ([, name = ""]) => name));
}

function socketsIn(directory: string, maxDepth: number): string[] {
  return search(directory, MAX_ENTRIES, (_path, entry, depth) => {
    if (entry.isSocket()) return "take";
    return depth < maxDepth && entry.name !== "node_modules" ? "enter" : "skip";
  }).found;
}

/** Tells the sockets of one session from all others. */
export class ForeignSockets {
  /** The session may remove and replace these, also once nothing listens on them. */
  private readonly own = new Map<string, number | undefined>();
  /** A file's time may lag the clock by a tick. */
  private readonly startedAt = Date.now() - 20;
  private searched = { for: "", found: [] as string[] };

  constructor(private readonly netTables: string) {}

  /** `isShown` says which paths a command could reach. `scratch` is searched too, for sockets that the host does not list. */
  find(isShown: (path: string) => boolean, scratch: readonly string[], projects: readonly string[]): string[] {
    const names = [...boundNames("/proc/self/net")];
    const listed = names.flatMap((name) => {
      const directory = name.startsWith("/") ? realPathOf(parentOf(name)) : undefined;
      return directory === undefined ? [] : childOf(directory, nameOf(name));
    });
    // A socket is often bound under one name and then given another in the same directory.
    const directories = [...new Set([...listed.map(parentOf), ...scratch])].filter(isShown);
    const beside = directories.flatMap((directory) => socketsIn(directory, 1));
    const relative = names.filter((name) => !name.startsWith("/"));
    const wanted = JSON.stringify([relative, scratch, projects]);
    if (this.searched.for !== wanted) {
      const inProjects = relative.length > 0 ? projects.flatMap((root) => socketsIn(root, SEARCH_DEPTH)) : [];
      const named = inProjects.filter((path) => relative.some((name) => nameOf(name) === nameOf(path)));
      this.searched = { for: wanted, found: [...scratch.flatMap((root) => socketsIn(root, SEARCH_DEPTH)), ...named] };
    }
    return this.withoutOwn([...new Set([...listed, ...beside, ...this.searched.found])].filter(isShown), names);
  }

  private withoutOwn(paths: string[], hostNames: string[]): string[] {
    if (paths.length === 0) return [];
    const ownNames = [...boundNames(this.netTables)];
    const isNamed = (path: string, names: string[]): boolean =>
      names.some((name) => (name.startsWith("/") ? name === path : nameOf(name) === nameOf(path)));
    return paths.filter((path) => {
      const stats = statOf(path);
      if (!stats?.isSocket()) return false;
      if (isNamed(path, hostNames)) return true;
      // A relative name could be made to match any socket, so it counts only for one that is newer than the session.
      if (isNamed(path, ownNames) && stats.birthtimeMs >= this.startedAt) this.own.set(path, stats.birthtimeMs);
      return this.own.get(path) !== stats.birthtimeMs;
    });
  }
}
