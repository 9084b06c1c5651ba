import { IN_HOME, isCredentialName, isCredentialPath, picksCredentials } from "../../base/credential-names.js";
import { isGenerated } from "../../base/generated.js";
import { childOf, type Disk, isWithin, mayBePath, nameOf, parentOf } from "../../paths/disk.js";
import { matchGlob, splitGlob } from "../../paths/glob.js";
import type { Projects } from "../../paths/projects.js";
import { type Arg, likelyGlob, type Scan } from "../arg.js";

/** The directories that hold a process's variables, however deep. */
const OF_PROCESSES = /^\/proc(\/(\d+|(thread-)?self|[^/]*[*?$][^/]*)(\/task(\/[^/]+)?)?)?$/;
/** Other people's homes, and those on a machine whose disk is not known. */
const ANY_HOME = /^\/(root|(home|Users)\/[^/]+)(?=\/)/;
/** A tree that is larger than this is taken to hold a credential. */
const MAX_SEARCHED = { directories: 1000, entries: 20_000, depth: 16 };

export interface Credential {
  /** The file, or a directory or a glob if it cannot be told which. */
  path: string;
  /** What a rule's `target` knows it by: the place in home that holds it, such as `~/.ssh`, or else its path. */
  place: string;
}

/** Finds the files and directories that hold keys and tokens. */
export class Credentials {
  private places?: string[];

  constructor(
    private readonly disk: Disk,
    private readonly projects: Projects,
  ) {}

  /** The credential that a word names from a real directory. Unless it `isFile`, a plain word such as `token` may name none. */
  namedBy(arg: Arg, from: string, isFile: boolean): Credential | undefined {
    const glob = likelyGlob(arg);
    if (glob !== undefined) return this.fittedBy(glob, from);
    if (!mayBePath(arg.text)) return undefined;
    // A path may also follow an option's name, a revision or curl's `@`.
    for (const word of new Set([arg.text, arg.text.replace(/^.*[=@:]/, "")])) {
      const { path } = this.disk.resolve(word, from, false);
      const target = this.disk.resolve(word, from).path;
      const found = this.at(path) ?? (target === path ? undefined : this.at(target));
      const isPath = isFile || /^[./]|^[^\s]*\.\w+$/.test(word) || !!this.disk.inspect(path);
      if (found && isPath) return found;
    }
    return undefined;
  }

  /** The credential at a real path. */
  at(path: string): Credential | undefined {
    const place = this.placeAround(path);
    if (place) return { path, place };
    const root = this.rootOf(path);
    // A virtual environment is often called `.env`.
    if (!isCredentialPath(path, root) || this.disk.inspect(path)?.kind === "directory") return undefined;
    // What was downloaded for everyone is no secret.
    return /\/(node_modules|(site|dist)-packages)\//.test(path) ? undefined : whole(path);
  }

  /** A credential that a scan is bound to read: one that its filters pick by name, or a known place below it. */
  pickedBy({ path, glob, hidden, only = [], depth }: Scan): Credential | undefined {
    const picked = only.find((filter) => picksCredentials(filter, (name) => this.fits(filter, name)));
    if (picked !== undefined) return whole(childOf(path, `**/${picked}`));
    if (depth === 0 || (depth === 1 && glob !== undefined))
      return this.at(childOf(path, glob ?? "").replace(/\/$/, ""));
    if (OF_PROCESSES.test(path)) return whole("/proc/*/environ");
    const isReached = (place: string): boolean =>
      isWithin(place, path) && (hidden || !place.includes("/.", path.length - 1));
    const place = this.inHome().find(isReached);
    return place === undefined ? this.at(childOf(path, "*")) : whole(place);
  }

  /** A credential among the files that a scan reaches, nearest first. What builds make is passed over. */
  foundBy(scan: Scan): Credential | undefined {
    const { path, glob, depth } = scan;
    if (glob === undefined) return this.search(scan);
    // The shell picks by the glob, and the program then goes through any directory among what it picked.
    const parents = glob.includes("/") ? this.disk.expand(parentOf(glob), path, []) : [path];
    const last = nameOf(glob);
    const picked = parents.map((parent) => ({ path: parent, hidden: last.startsWith("."), only: [last], depth: 1 }));
    const below = depth === 0 || depth === 1 ? [] : this.disk.expand(glob, path, []);
    for (const one of [...picked, ...below.map((directory) => ({ ...scan, path: directory }))]) {
      const found = this.search(one);
      if (found) return found;
    }
    return undefined;
  }

  private search(scan: Scan): Credential | undefined {
    const { path: top, hidden, only = [], except = [], depth = Number.POSITIVE_INFINITY } = scan;
    const isSeen = (name: string): boolean =>
      (hidden || !name.startsWith(".")) && !except.some((glob) => this.fits(glob, name));
    const isRead = (name: string): boolean => only.length === 0 || only.some((glob) => this.fits(glob, name));
    // Code is never a credential, so a search of `*.ts` needs no walk.
    if (depth === 0 || (only.length > 0 && !only.some(mayFitCredential))) return undefined;
    // On another machine, what is at a path is not known.
    const kind = this.disk.inspect(top)?.kind;
    if (
      !kind ||
      kind === "file" ||
      top.startsWith("/dev/") ||
      (kind === "other" && /\w\.\w+$|\/log(\/|$)/.test(top)) ||
      (scan.heedsGitignore && this.hasGitignore(top))
    )
      return undefined;
    const queue = [{ directory: top, level: 1 }];
    let entries = 0;
    for (const { directory, level } of queue) {
      const names = this.disk.names(directory);
      entries += (names?.files.length ?? 0) + (names?.directories.length ?? 0);
      const isTooLarge =
        queue.length > MAX_SEARCHED.directories || entries > MAX_SEARCHED.entries || level > MAX_SEARCHED.depth;
      if (!names || isTooLarge) return whole(childOf(top, "**"));
      const root = this.rootOf(directory);
      for (const name of names.files) {
        const path = childOf(directory, name);
        const found = isCredentialPath(path, root) && isSeen(name) && isRead(name) ? this.at(path) : undefined;
        if (found) return found;
      }
      for (const name of level < depth ? names.directories : []) {
        const below = childOf(directory, name);
        if (name !== ".git" && isSeen(name) && !isGenerated(below, top))
          queue.push({ directory: below, level: level + 1 });
      }
    }
    return undefined;
  }

  /** Its content is not read. A project that has one is taken to list its credentials there. */
  private hasGitignore(directory: string): boolean {
    const project = this.projects.around(directory);
    return project !== undefined && this.disk.inspect(childOf(project, ".gitignore")) !== undefined;
  }

  private fits(glob: string, name: string): boolean {
    return matchGlob(glob.toLowerCase(), name.toLowerCase(), true, this.disk.budget);
  }

  /** A project may itself lie in a directory called `secrets`. */
  private rootOf(path: string): string {
    const { own } = this.projects;
    return own !== undefined && isWithin(path, own) ? own : "";
  }

  private placeAround(path: string): string | undefined {
    const folded = path.toLowerCase();
    const { home } = this.projects;
    const start = folded.startsWith(childOf(home, "").toLowerCase()) ? home : ANY_HOME.exec(path)?.[0];
    if (start === undefined) return undefined;
    const relative = folded.slice(childOf(start, "").length);
    const name = IN_HOME.find((one) => isWithin(relative, one.toLowerCase()));
    return name && childOf(start, name);
  }

  private fittedBy(glob: string, from: string): Credential | undefined {
    const { fixed, rest } = splitGlob(glob);
    const start = this.disk.resolve(fixed, from).path;
    if (rest === "") return this.at(start);
    const last = nameOf(rest);
    const fits = (part: string, name: string): boolean => matchGlob(part, name, false, this.disk.budget);
    const path = childOf(start, rest);
    if (picksCredentials(last, (name) => fits(last, name))) return { path, place: this.placeAround(path) ?? path };
    // /proc is never listed, so the shape decides: /proc/PID/environ or /proc/PID/task/TID/environ.
    const [, top = "", ...below] = path.split("/");
    if ([2, 4].includes(below.length) && fits(top, "proc") && fits(last, "environ")) return whole(path);
    for (const reached of [path, ...this.disk.expand(rest, start, this.inHome())]) {
      const found = this.at(reached);
      if (found) return found;
    }
    return undefined;
  }

  private inHome(): string[] {
    this.places ??= IN_HOME.map((name) => childOf(this.projects.home, name));
    return this.places;
  }
}

const whole = (path: string): Credential => ({ path, place: path });

function mayFitCredential(glob: string): boolean {
  const ending = /\.[^.*?]+$/.exec(glob)?.[0];
  return ending === undefined || isCredentialName(`secrets${ending}`);
}
