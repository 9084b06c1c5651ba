// Decides what a snapshot holds. It reads no file's content.
import { lstatSync, readdirSync, type Stats } from "node:fs";
import { codeOf, hasCode, SaysoError } from "../base/error.js";
import { isGenerated } from "../base/generated.js";
import { below, directoryOf, forFs, inDirectory, lastNameOf, toBytePath, toText } from "./disk.js";
import type { Git } from "./git.js";
import { ignoredIn } from "./ignored.js";
import { type Allowance, LIMITS, MB } from "./limits.js";
import type { GapKind, TreeEntry } from "./tree.js";

export interface Sighting extends Pick<TreeEntry, "kind" | "mode"> {
  path: string;
  stats: Stats;
}

type ListedPath = Pick<Sighting, "path" | "stats">;

/** The gap that a path becomes when reading it fails. Any other failure is the whole snapshot's, and is thrown. */
export function gapFor(error: unknown): GapKind {
  const code = codeOf(error) ?? "";
  if (/^(EACCES|EPERM|ENAMETOOLONG)$/.test(code)) return "unreadable";
  if (/^(ENOENT|ENOTDIR|ELOOP|EINVAL|ENXIO)$/.test(code)) return "moving";
  throw error;
}

/** A list of sightings that throws once it is past its allowance. */
class Haul {
  readonly found: Sighting[] = [];
  bytes = 0;

  constructor(private readonly allowance: Allowance) {}

  add({ path, stats }: ListedPath, kind: Sighting["kind"]): void {
    this.found.push({ path, stats, kind, mode: kind === "file" || kind === "directory" ? stats.mode & 0o7777 : 0 });
    if (kind === "file") this.bytes += stats.size;
    const { entries, bytes } = this.allowance;
    if (this.found.length > entries)
      throw new SaysoError("too_large", `it has over ${entries.toLocaleString("en")} files`);
    if (this.bytes > bytes) throw new SaysoError("too_large", `its files take over ${bytes / MB} MB`);
  }
}

export class ProjectSurvey {
  private readonly top: string;
  private readonly own: string;
  private readonly ignored = new Set<string>();
  private readonly putOff: ListedPath[] = [];

  /** Both paths are real. With `only`, every other path is left out as too large. */
  constructor(
    root: string,
    stateDir: string,
    private readonly git: Git,
    private readonly only?: { has(path: string): boolean },
  ) {
    this.top = toBytePath(root);
    this.own = toBytePath(stateDir);
  }

  /** Throws `too_large` for a project that is past the limit. A project that is gone has nothing in it. */
  async run(): Promise<Sighting[]> {
    const haul = new Haul(LIMITS.project);
    const stats = lstatSync(forFs(this.top), { throwIfNoEntry: false });
    if (stats) await this.visit({ path: "", stats }, haul, false);
    return [...haul.found, ...(await this.visitIgnored())];
  }

  /** Small files go first, so that `.env` is held whatever else there is. */
  private async visitIgnored(): Promise<Sighting[]> {
    const rank = ({ stats }: ListedPath): number => (stats.isDirectory() ? LIMITS.ignored.bytes : stats.size);
    const left = { ...LIMITS.allIgnored };
    const found: Sighting[] = [];
    for (const child of this.putOff.sort((a, b) => rank(a) - rank(b))) {
      const { entries, bytes } = LIMITS.ignored;
      const haul = new Haul({ entries: Math.min(entries, left.entries), bytes: Math.min(bytes, left.bytes) });
      try {
        await this.visit(child, haul, true);
        found.push(...haul.found);
        left.entries -= haul.found.length;
        left.bytes -= haul.bytes;
      } catch (error) {
        if (!hasCode(error, "too_large")) throw error;
        found.push({ ...child, kind: "ignored", mode: 0 });
      }
    }
    return found;
  }

  private async visit(child: ListedPath, haul: Haul, isIgnored: boolean): Promise<void> {
    const { path } = child;
    const kind = this.kindOf(child, isIgnored);
    const children = kind === "directory" ? this.childrenOf(path) : [];
    haul.add(child, Array.isArray(children) ? kind : children);
    if (!Array.isArray(children) || children.length === 0) return;
    const isWorkTree = path === "" || children.some((one) => lastNameOf(one.path) === ".git");
    if (isWorkTree && !isIgnored) await this.learnIgnored(path);
    for (const one of children) {
      if (!isIgnored && this.ignored.has(one.path)) this.putOff.push(one);
      else await this.visit(one, haul, isIgnored);
    }
  }

  private kindOf({ path, stats }: ListedPath, isIgnored: boolean): Sighting["kind"] {
    if (stats.isDirectory()) {
      if (below(this.top, path) === this.own) return "own";
      if (lastNameOf(path).toLowerCase() === ".git") return "git";
      if (isIgnored && isGenerated(`/${path}`, "") && !isGenerated(`/${directoryOf(path)}`, "")) return "built";
    }
    if (this.only?.has(path) === false) return "large";
    if (stats.isFile()) return stats.size > LIMITS.fileBytes ? "large" : "file";
    return stats.isDirectory() ? "directory" : stats.isSymbolicLink() ? "link" : "special";
  }

  private childrenOf(directory: string): ListedPath[] | GapKind {
    try {
      return inDirectory(below(this.top, directory), (pinned) =>
        readdirSync(forFs(pinned), "latin1").flatMap((name) => {
          const stats = lstatSync(forFs(`${pinned}/${name}`), { throwIfNoEntry: false });
          return stats ? { path: below(directory, name), stats } : [];
        }),
      );
    } catch (error) {
      return gapFor(error);
    }
  }

  private async learnIgnored(workTree: string): Promise<void> {
    const path = below(this.top, workTree);
    // A program's arguments must be text. In a repository whose name is not, nothing counts as ignored.
    if (toBytePath(toText(path)) !== path) return;
    for (const one of await ignoredIn(toText(path), this.git)) this.ignored.add(below(workTree, one));
  }
}
