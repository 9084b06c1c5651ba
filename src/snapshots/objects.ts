// A bare git repository that holds the snapshots as trees. It has no refs: the steps say which trees are wanted.
import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode, SaysoError } from "../base/error.js";
import { namesIn } from "./files.js";
import { type Git, type GitCall, linesOf } from "./git.js";
import { LIMITS } from "./limits.js";
import { readStoredName, type Tree, type TreeChanges } from "./tree.js";
import { unhurried } from "./unhurried.js";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** A name in a tree with its new content, or without any to remove it. */
export type TreeEdit = [name: string, content?: Buffer];

export class ObjectStore {
  private readonly packs: string;
  /** Packs that fail their check. Nothing new relies on them, but what is whole in them can still be read. */
  private readonly damaged: string;

  constructor(
    private readonly gitDir: string,
    private readonly git: Git,
  ) {
    this.packs = join(gitDir, "objects/pack");
    this.damaged = join(gitDir, "damaged/pack");
  }

  /** A line for each of the repository's files, which differs once anything has touched it. */
  stamps(): string[] {
    const packs = namesIn(this.packs).map((name) => `objects/pack/${name}`);
    return ["HEAD", "config", ...packs].map((file) => this.stampOf(file));
  }

  isAsStamped(stamps: string[]): boolean {
    const present = new Set(this.stamps());
    return stamps.every((stamp) => present.has(stamp)) && existsSync(join(this.gitDir, "refs"));
  }

  private stampOf(file: string): string {
    const stats = lstatSync(join(this.gitDir, file), { throwIfNoEntry: false });
    return `${file} ${stats?.size} ${stats?.ctimeMs}`;
  }

  get packCount(): number {
    return namesIn(this.packs).filter((name) => name.endsWith(".pack")).length;
  }

  get bytes(): number {
    const files = [this.packs, this.damaged].flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
    return files.reduce((sum, file) => sum + (lstatSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
  }

  /** Makes the repository, or mends it after a kill or damage. Indexing a pack afresh checks all that is in it. */
  async repair(stamps: string[] = []): Promise<void> {
    for (const name of namesIn(this.gitDir).filter((one) => one !== "objects" && one !== "damaged")) {
      rmSync(join(this.gitDir, name), { recursive: true });
    }
    for (const folder of [this.packs, this.damaged, join(this.gitDir, "refs")]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(this.gitDir, "HEAD"), "ref: refs/heads/none\n");
    this.removeLeftovers();
    for (const name of readdirSync(this.packs).filter((one) => one.endsWith(".pack"))) {
      const [index, fresh] = [name.replace(/pack$/, "idx"), join(this.packs, "fresh.idx")];
      if ([name, index].every((file) => stamps.includes(this.stampOf(`objects/pack/${file}`)))) continue;
      try {
        await this.git(["-c", "pack.writeReverseIndex=false", "index-pack", "-o", fresh, join(this.packs, name)]);
        renameSync(fresh, join(this.packs, index));
      } catch (error) {
        if (!hasCode(error, "store_failed")) throw error;
        for (const file of namesIn(this.packs).filter((one) => one === name || one === index)) {
          renameSync(join(this.packs, file), join(this.damaged, file));
        }
      }
    }
  }

  private removeLeftovers(): void {
    const leftovers = namesIn(this.packs).filter((name) => !/^pack-\w+\.(pack|idx)$/.test(name));
    for (const name of leftovers) rmSync(join(this.packs, name), { force: true });
    const reports = namesIn(this.gitDir).filter((name) => name.startsWith("fast_import_crash"));
    for (const name of reports) rmSync(join(this.gitDir, name), { force: true });
  }

  /** Stores the tree that the edits make of `base`, and gives its id. */
  async write(base: string | undefined, edits: Iterable<TreeEdit>): Promise<string> {
    function* input(): Iterable<string | Buffer> {
      yield "commit refs/heads/none\ncommitter sayso <> 0 +0000\ndata 0\n";
      if (base) yield `M 040000 ${base} ""\n`;
      for (const [name, content] of edits) {
        if (content) yield* [`M 100644 inline ${name}\ndata ${content.length}\n`, content];
        else yield `D ${name}\n`;
      }
      yield 'ls ""\n\nreset refs/heads/none\n\ndone\n';
    }
    const args = ["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--done", "--depth=0"];
    const output = await this.git(args, { input: input() }).finally(() => this.removeLeftovers());
    const tree = /^040000 tree (\w+)/.exec(output.toString())?.[1];
    if (!tree) throw new SaysoError("store_failed", "git stored no tree");
    return tree;
  }

  async tree(id: string): Promise<Tree> {
    const lines = linesOf(await this.read(["ls-tree", "-r", id]));
    return new Map(
      lines.map((line) => line.split(/\s/)).map(([, , blob = "", name = ""]) => readStoredName(name, blob)),
    );
  }

  async changes(from: string, to: string): Promise<TreeChanges> {
    return readChanges(from === to ? [] : linesOf(await this.read(["diff-tree", "-r", from, to])));
  }

  /** The same for many pairs of trees, with one run of git. */
  async changesOfEach(pairs: [from: string, to: string][]): Promise<TreeChanges[]> {
    const input = pairs.map((pair) => `${pair.join(" ")}\n`);
    const output = await this.read(["diff-tree", "-r", "--stdin"], input);
    // Git repeats each pair before its changes, and passes over one that it cannot read.
    const [, ...parts] = output.toString("latin1").split(/^\w+ \w+\n/m);
    if (parts.length !== pairs.length) throw new SaysoError("store_failed", "a snapshot is missing");
    const all: TreeChanges[] = [];
    for (const part of parts) all.push(await readChanges(part.split("\n").slice(0, -1)));
    return all;
  }

  /** The entries of a tree that hold any of these contents, as if each were new. */
  async holding(tree: string, blobs: string[]): Promise<TreeChanges> {
    if (blobs.length === 0) return new Map();
    const wanted = blobs.map((blob) => `--find-object=${blob}`);
    return readChanges(linesOf(await this.read(["diff-tree", "-r", ...wanted, EMPTY_TREE, tree])));
  }

  /** Where another repository can borrow these objects. */
  get folders(): string[] {
    return ["objects", "damaged"].map((folder) => join(this.gitDir, folder));
  }

  /** The content of each blob. Throws unless all of them are whole. */
  async contents(blobs: Set<string>): Promise<Map<string, Buffer>> {
    const output = await this.read(
      ["cat-file", "--batch"],
      [...blobs].map((blob) => `${blob}\n`),
    );
    const contents = new Map<string, Buffer>();
    let at = 0;
    for (const blob of blobs) {
      const start = output.indexOf("\n", at) + 1;
      const [, type, size] = output.toString("latin1", at, start - 1).split(" ");
      if (type !== "blob") throw new SaysoError("store_failed", `the object ${blob} is missing`);
      contents.set(blob, output.subarray(start, start + Number(size)));
      at = start + Number(size) + 1;
    }
    return contents;
  }

  /** Puts all that these trees hold in one pack, and only then deletes the others. */
  async keepOnly(trees: string[]): Promise<void> {
    const listing = [
      "rev-list",
      "--objects",
      "--no-object-names",
      "--ignore-missing",
      "--missing=allow-any",
      "--stdin",
    ];
    const wanted = await this.git(listing, { input: trees.map((tree) => `${tree}\n`) });
    const packing = [
      "-c",
      "pack.writeReverseIndex=false",
      "pack-objects",
      "-q",
      "--window=0",
      join(this.packs, "pack"),
    ];
    const [kept] = linesOf(await this.git(packing, { input: [wanted] }).finally(() => this.removeLeftovers()));
    for (const name of namesIn(this.packs)) if (!name.startsWith(`pack-${kept}.`)) rmSync(join(this.packs, name));
    for (const file of namesIn(this.damaged).map((name) => join(this.damaged, name))) {
      if (lstatSync(file).mtimeMs < Date.now() - LIMITS.keptMs) rmSync(file);
    }
  }

  private read(args: string[], input?: GitCall["input"]): Promise<Buffer> {
    // The quotes keep a colon in the path from splitting it.
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.gitDir, "damaged")) };
    return this.git(args, { input, env });
  }
}

async function readChanges(lines: string[]): Promise<TreeChanges> {
  const changes: TreeChanges = new Map();
  for await (const line of unhurried(lines)) {
    const [, , oldBlob = "", newBlob = "", status, name = ""] = line.split(/\s/);
    const [path, entry] = readStoredName(name, oldBlob);
    // A path whose kind or mode has changed is on two lines.
    const change = changes.get(path) ?? {};
    if (status !== "A") change.from = entry;
    if (status !== "D") change.to = { ...entry, blob: newBlob };
    changes.set(path, change);
  }
  return changes;
}
