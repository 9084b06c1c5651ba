import { childOf, type Disk, expandHome, isWithin, nameOf, parentOf } from "../../paths/disk.js";
import type { RunEffect } from "../effect.js";
import { lookUp } from "../programs/table.js";
import type { Program } from "../rating/program.js";

const SYSTEM_DIRECTORY = /^\/(usr\/(local\/)?|opt\/homebrew\/)?s?bin$/;

export interface Located extends Pick<RunEffect, "name" | "path" | "location" | "onPath"> {
  /** Whether it lives on PATH or among the system's programs, so that it is what its name says. */
  installed: boolean;
}

/** Finds programs as a shell does. */
export class SearchPath {
  private readonly entries: string[];
  private readonly absolute = new Map<string, string>();

  constructor(
    path: string,
    private readonly disk: Disk,
  ) {
    this.entries = path.split(":");
  }

  /** The real directory of an entry. Bash reads a leading `~` there, and a relative entry depends on the directory. */
  private directoryOf(entry: string, from: string): string {
    const path = expandHome(entry, this.disk.host.home);
    if (!path.startsWith("/")) return this.disk.resolve(path, from).path;
    const real = this.absolute.get(path) ?? this.disk.resolve(path).path;
    this.absolute.set(path, real);
    return real;
  }

  /** Whether a write to this real path could change which program a name finds. */
  holds(path: string, from: string): boolean {
    this.disk.budget.spend(this.entries.length / 8);
    return this.entries.some((entry) => {
      const directory = this.directoryOf(entry, from);
      return /^[/~]/.test(entry) ? isWithin(path, directory) : path === directory || parentOf(path) === directory;
    });
  }

  locate(word: string, from: string): Located {
    const name = nameOf(word);
    if (word.includes("/")) {
      const { path, certain } = this.disk.resolve(word, from);
      if (!certain) return { name, onPath: false, installed: false };
      const location = this.disk.resolve(word, from, false).path;
      const directory = parentOf(location);
      const listed = this.entries.some((entry) => entry.startsWith("/") && this.directoryOf(entry, from) === directory);
      return { name, path, location, onPath: false, installed: listed || SYSTEM_DIRECTORY.test(directory) };
    }
    for (const entry of word === "" || word === ".." ? [] : this.entries) {
      const directory = this.directoryOf(entry, from);
      const location = childOf(directory, name);
      this.disk.reliedOn.add(location);
      const { path, certain } = this.disk.resolve(name, directory);
      // The shell passes over a directory that it may not look into.
      if (!certain && this.disk.inspect(path)?.kind !== "barred") break;
      if (!this.disk.inspect(path)?.executable) continue;
      const onPath = entry.startsWith("/");
      return { name, path, location, onPath, installed: onPath };
    }
    return { name, onPath: false, installed: false };
  }
}

/** What the table knows about a program. A link to a known program is that program, whatever it is called. */
export function tableEntryOf({ name, path, installed }: Located): Program | undefined {
  const named = lookUp(name);
  if (path === undefined || (installed && named)) return named;
  const real = lookUp(nameOf(path));
  // BusyBox and its like are many programs, and a link to `true` says nothing about what it stands in for.
  const telling = real?.kind === "carrier" || (installed && real?.kind === "plain") ? undefined : real;
  const program = telling ?? named;
  // A project's own ./install or ./test is a script like any other.
  const isScript = !installed && !/\/\.?s?bin\/[^/]+$/.test(path);
  return isScript && !["interpreter", "shell", "tool", "launcher"].includes(program?.kind ?? "") ? undefined : program;
}
