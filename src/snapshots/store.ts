import { hash } from "node:crypto";
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
} from "node:fs";
import { statfs } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, SaysoError } from "../base/error.js";
import { below, directoryOf, forFs, inDirectory, lastNameOf, toBytePath } from "./disk.js";
import { snapshotsPath } from "./files.js";
import { type Git, gitIn } from "./git.js";
import { LIMITS } from "./limits.js";
import { alone } from "./lock.js";
import { ObjectStore, type TreeEdit } from "./objects.js";
import { describeSightings, isAllAsSeen, isAsSeen, type LastSeen, loadSeen, placesIn, saveSeen } from "./seen.js";
import { StepLog } from "./steps.js";
import { gapFor, ProjectSurvey, type Sighting } from "./survey.js";
import { type GapKind, storedName } from "./tree.js";

const NOTHING = Buffer.alloc(0);

export const storeKey = (root: string): string => hash("sha256", root).slice(0, 16);

/** One project's snapshots, in the state directory. Whatever changes them is done inside `locked`. */
export class ProjectStore {
  readonly folder: string;
  readonly objects: ObjectStore;
  readonly steps: StepLog;
  readonly git: Git;
  private readonly seenFile: string;

  /** `root` is the project's real path. */
  constructor(
    readonly stateDir: string,
    readonly root: string,
    private readonly signal?: AbortSignal,
  ) {
    this.folder = join(snapshotsPath(stateDir, "projects"), storeKey(root));
    this.git = gitIn(join(this.folder, "git"), root, signal);
    this.objects = new ObjectStore(join(this.folder, "git"), this.git);
    this.steps = new StepLog(join(this.folder, "steps"));
    this.seenFile = join(this.folder, "seen");
  }

  locked<T>(work: () => Promise<T>): Promise<T> {
    return alone(snapshotsPath(this.stateDir, "locks"), storeKey(this.root), work, this.signal);
  }

  /** Takes a snapshot, and gives its tree. What was `found` is there only if the project had to be surveyed. */
  async take(only?: { has(path: string): boolean }): Promise<{ tree: string; found?: Sighting[] }> {
    const seen = await this.open();
    if (seen && isAllAsSeen(seen, toBytePath(this.root))) return { tree: seen.tree };

    const startedAt = Date.now();
    const found = await new ProjectSurvey(this.root, realpathSync(this.stateDir), this.git, only).run();
    const stale = placesIn(seen);
    const fresh = found.filter((one) => {
      const name = storedName(one.path, one);
      const index = stale.get(name);
      const hasContent = one.kind === "file" || one.kind === "link";
      const isStored = seen && index !== undefined && (!hasContent || isAsSeen(seen, index, one.stats));
      return !(isStored && stale.delete(name));
    });
    await this.needRoom(fresh.reduce((sum, { kind, stats }) => sum + (kind === "file" ? stats.size : 0), 0));
    const isSame = seen && fresh.length + stale.size === 0;
    const tree = isSame ? seen.tree : await this.objects.write(seen?.tree, this.edits(stale.keys(), fresh));
    // A snapshot of only some paths must not pass for a whole one next time.
    const described = describeSightings(found, only ? 0 : startedAt);
    saveSeen(this.seenFile, { ...described, tree, objects: this.objects.stamps() });
    return { tree, found };
  }

  /** The same, but a project that has grown past the limit since `earlier` is still compared with that. */
  async takeSince(earlier: string): Promise<string> {
    try {
      return (await this.take()).tree;
    } catch (error) {
      if (!hasCode(error, "too_large")) throw error;
      return (await this.take(await this.objects.tree(earlier))).tree;
    }
  }

  /** Deletes the content that no step needs. */
  async repack(): Promise<void> {
    const seen = await this.open();
    await this.needRoom(this.objects.bytes);
    const trees = [seen?.tree, ...this.steps.read().flatMap(({ before, after }) => [before, after])];
    await this.objects.keepOnly(trees.filter((tree) => tree !== undefined));
    if (seen) saveSeen(this.seenFile, { ...seen, objects: this.objects.stamps() });
  }

  /** What was seen at the last snapshot. After damage there is nothing, since none of it can be relied on. */
  private async open(): Promise<LastSeen | undefined> {
    const seen = loadSeen(this.seenFile);
    if (seen && this.objects.isAsStamped(seen.objects)) return seen;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // On a full disk, even a whole pack would fail its check.
    await this.needRoom(0);
    await this.objects.repair(seen?.objects);
    return undefined;
  }

  private async needRoom(bytes: number): Promise<void> {
    const { bavail, bsize } = await statfs(this.stateDir);
    if (bavail * bsize >= bytes + LIMITS.spareDiskBytes) return;
    throw new SaysoError("store_failed", `the disk that holds ${this.stateDir} is too full`);
  }

  /** Files are read one at a time, as git takes them. One that turns out not to be readable becomes a gap. */
  private *edits(removed: Iterable<string>, added: Sighting[]): Iterable<TreeEdit> {
    for (const name of removed) yield [name];
    for (const one of added) {
      const content = one.kind === "file" || one.kind === "link" ? this.contentOf(one) : NOTHING;
      if (typeof content === "string") Object.assign(one, { kind: content, mode: 0 });
      yield [storedName(one.path, one), typeof content === "string" ? NOTHING : content];
    }
  }

  private contentOf({ path, kind }: Sighting): Buffer | GapKind {
    const whole = below(toBytePath(this.root), path);
    try {
      return inDirectory(directoryOf(whole) || "/", (pinned) => {
        const file = forFs(`${pinned}/${lastNameOf(whole)}`);
        return kind === "link" ? readlinkSync(file, "buffer") : readPlainFile(file);
      });
    } catch (error) {
      return gapFor(error);
    }
  }
}

/** Since the survey, it may have become a link, a FIFO or far larger. */
function readPlainFile(file: string | Buffer): Buffer | GapKind {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= LIMITS.fileBytes ? readFileSync(descriptor) : "moving";
  } finally {
    closeSync(descriptor);
  }
}
