import { type FileFacts, type Host, SHORT_LISTING } from "../base/host.js";
import { type Budget, TooMuchWork } from "./budget.js";
import { firstWildcard, matchGlob, unescapeGlob } from "./glob.js";

const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;
const MAX_ENTRIES = 50_000;

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function childOf(directory: string, name: string): string {
  return directory === "/" ? `/${name}` : `${directory}/${name}`;
}

/** Whether a path is the directory or lies below it. */
export function isWithin(path: string, directory: string): boolean {
  return path.startsWith(directory) && (directory === "/" || (path[directory.length] ?? "/") === "/");
}

/** The path with the home directory in place of a leading `~`. */
export function expandHome(path: string, home: string): string {
  return path === "~" || path.startsWith("~/") ? home + path.slice(1) : path;
}

/** The path and every directory above it, nearest first. */
export function lineage(path: string): string[] {
  const paths = [path];
  for (let last = path; last !== "/"; paths.push(last)) last = parentOf(last);
  return paths;
}

export interface Resolved {
  path: string;
  /** False where the requester may get another answer: under /proc or /dev, or past a missing or barred directory. */
  certain: boolean;
}

/** One verdict's view of the disk. It asks the host about each path once, and remembers what its answers rest on. */
export class Disk {
  /** The links that were followed and the places where a program was sought: a write to one changes an answer. */
  readonly reliedOn = new Set<string>();

  constructor(
    readonly host: Host,
    readonly budget: Budget,
    /** The links that were met. */
    readonly links: string[] = [],
    private readonly facts = new Map<string, FileFacts | undefined>(),
    private readonly listings = new Map<string, string[]>(),
  ) {}

  /** The same view, for questions on whose answers no part of the command rests. */
  aside(): Disk {
    return new Disk(this.host, this.budget, this.links, this.facts, this.listings);
  }

  inspect(path: string): FileFacts | undefined {
    if (!this.facts.has(path)) {
      this.budget.spend(6);
      const facts = this.host.inspect(path);
      this.facts.set(path, facts);
      if (facts?.kind === "link") this.links.push(path);
    }
    return this.facts.get(path);
  }

  /** The real path that `path` names from the real directory `from`. It need not exist. */
  resolve(path: string, from = "/", followLast = true): Resolved {
    let current = path.startsWith("/") ? "/" : from;
    if (path.length > MAX_PATH_LENGTH) return { path: current, certain: false };
    let certain = true;
    let missing = false;
    let links = 0;
    for (let rest: string | undefined = path; rest !== undefined; ) {
      const slash: number = rest.indexOf("/");
      const name = slash < 0 ? rest : rest.slice(0, slash);
      rest = slash < 0 ? undefined : rest.slice(slash + 1);
      this.budget.spend(0.25 + current.length / 256);
      if (name === "" || name === ".") continue;
      if (name === "..") {
        certain &&= !missing;
        missing = false;
        current = parentOf(current);
        continue;
      }
      const next = childOf(current, name);
      if (/^\/(proc|dev)\//.test(next) && !isWithin(next, "/dev/shm")) {
        // These links lead somewhere else in each process, so the daemon's own must not be read.
        certain = false;
        const link = /^\/proc\/[^/]+\/(root|cwd)$/.exec(next)?.[1];
        current = link === "root" ? "/" : link === "cwd" ? from : next;
        continue;
      }
      const facts: FileFacts | undefined = missing ? undefined : this.inspect(next);
      missing = !facts || facts.kind === "barred";
      certain &&= facts?.kind !== "barred";
      if (facts?.target === undefined || (!followLast && rest === undefined)) current = next;
      else if (++links > MAX_LINKS) return { path: next, certain: false };
      else {
        this.reliedOn.add(next);
        if (facts.target.startsWith("/")) current = "/";
        rest = rest === undefined ? facts.target : `${facts.target}/${rest}`;
      }
    }
    return { path: current, certain };
  }

  /** The real directories and link targets that a glob leads to. The way to each of `sought` is tried as well. */
  expand(glob: string, from: string, sought: readonly string[]): string[] {
    let reached = [glob.startsWith("/") ? "/" : from];
    for (const segment of glob.split("/").filter(Boolean)) {
      const next = reached.flatMap((directory) => {
        if (firstWildcard(segment) < 0) return this.resolve(unescapeGlob(segment), directory).path;
        const below = sought.filter((path) => path !== directory && isWithin(path, directory));
        const ahead = below.map((path) => path.slice(directory.length).split("/").find(Boolean) ?? "");
        const names = [...ahead, ...this.branches(directory)];
        const matches = names.filter((name) => matchGlob(segment, name, false, this.budget));
        const inside = sought.some((path) => isWithin(directory, path)) ? [childOf(directory, segment)] : [];
        // To zsh, `**` stands for any number of directories, though not for hidden ones.
        const deep = segment.includes("**")
          ? [directory, ...below.filter((path) => !path.includes("/.", directory.length))]
          : [];
        return [...inside, ...deep, ...matches.map((name) => this.resolve(name, directory).path)];
      });
      reached = [...new Set(next)];
    }
    return reached;
  }

  /** What a real directory holds, with links among the files. Undefined if it is too large, or its host does not tell. */
  names(directory: string): { files: string[]; directories: string[] } | undefined {
    const { branches, files, entries } = this.host.list(directory, SHORT_LISTING);
    this.budget.spend(20 + 2 * entries);
    if (entries >= SHORT_LISTING || (!files && entries > 0)) return undefined;
    const others = new Set(files);
    return { files: [...others], directories: branches.filter((name) => !others.has(name)) };
  }

  private branches(directory: string): string[] {
    if (!this.listings.has(directory) && !/^\/(proc|dev)\b/.test(directory)) {
      const { branches, entries } = this.host.list(directory, MAX_ENTRIES);
      // A link that matters could be among the entries that were not read.
      if (entries >= MAX_ENTRIES) throw new TooMuchWork();
      this.budget.spend(20 + entries);
      this.listings.set(directory, branches);
    }
    return this.listings.get(directory) ?? [];
  }
}

/** Whether a word could be a path at all, so that the disk is worth asking. */
export const mayBePath = (text: string): boolean => text.length <= 1024 && !text.includes("\n");
