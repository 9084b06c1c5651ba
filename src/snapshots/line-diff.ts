// Has git compare stored contents line by line. It knows them only by number, so no attribute can apply to them.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { linesOf } from "./git.js";
import type { ProjectStore } from "./store.js";
import type { PathChange } from "./tree.js";

export interface LineCounts {
  added: number;
  removed: number;
}

/** A larger file counts as one that is not text. */
const TEXT_MAX = "core.bigFileThreshold=2m";

export class LineDiff {
  constructor(private readonly stores: [ProjectStore, ...ProjectStore[]]) {}

  /** Nothing is given for a file that is not text. */
  async counts(changes: PathChange[]): Promise<Map<PathChange, LineCounts | undefined>> {
    const counts = new Map<PathChange, LineCounts | undefined>(changes.map((one) => [one, { added: 0, removed: 0 }]));
    for (const line of linesOf(await this.compare(changes, "--numstat"))) {
      const [added, removed, number] = line.split("\t");
      const change = changes[Number(number)];
      if (change) counts.set(change, added === "-" ? undefined : { added: Number(added), removed: Number(removed) });
    }
    return counts;
  }

  /** The hunks of each change, in the order given, until there are enough. The last may then end in mid-line. */
  async hunks(changes: PathChange[], enoughBytes: number): Promise<{ hunks: Map<PathChange, string>; isCut: boolean }> {
    const output = await this.compare(changes, "--patch", enoughBytes);
    const hunks = new Map<PathChange, string>();
    // A pattern's `^` would also match after a carriage return, and so inside a file's own line.
    for (const part of `\n${output}`.split(/(?<=\n)diff --git a\//).slice(1)) {
      const [change, start] = [changes[Number.parseInt(part, 10)], part.indexOf("\n@@ ")];
      if (change && start >= 0) hunks.set(change, part.slice(start + 1));
    }
    return { hunks, isCut: output.length > enoughBytes };
  }

  /** The two trees that this takes are made apart from the stores, which therefore need no lock. */
  private async compare(changes: PathChange[], format: string, enoughBytes?: number): Promise<Buffer> {
    if (changes.length === 0) return Buffer.alloc(0);
    const [{ git }] = this.stores;
    const scratch = await mkdtemp(join(tmpdir(), "sayso-diff-"));
    const borrowed = this.stores.flatMap(({ objects }) => objects.folders).map((folder) => JSON.stringify(folder));
    const env = { GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed.join(":") };
    const treeOf = async (side: keyof PathChange): Promise<string> => {
      const input = changes.flatMap(({ [side]: entry }, index) =>
        entry ? `100644 blob ${entry.blob}\t${String(index).padStart(6, "0")}\n` : [],
      );
      return (await git(["mktree"], { input, env })).toString().trim();
    };
    try {
      const trees = [await treeOf("from"), await treeOf("to")];
      return await git(["-c", TEXT_MAX, "diff-tree", format, ...trees], { env, enoughBytes });
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}
