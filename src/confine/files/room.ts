// One view of the disk, built once. Each command that fits it enters a copy, which is what makes entering quick.
import { mkdirSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { lineage, parentOf } from "../../paths/disk.js";
import { type Handle, makeNamespace, type Namespaces } from "../namespaces.js";
import { pathOf, runProgram } from "../programs.js";
import { identityOf, ifReachable, statOf } from "./look.js";
import { byDepth, type Cover, type Mount } from "./mounts.js";

/** Where a room shows the files that its covers are made of. */
const PARTS = "/run/sayso";
const COVER_TRIES = 5;
const WHICH_EXIST = `for path; do test -e "$path" && printf y || printf n; done`;

/** Where the kernel will not lay a cache over the user's, the project's own directory serves by itself. */
const BUILD = `mount -n -a -T "$1" 2>/dev/null; exec 4<"$2"; shift 2; exec "$@"`;

/** A bare copy of the tree's mount shows what its covers hide, and passes on what is mounted in it. No command sees the copy. */
const FREEZE_UNSEEN = `"$1" -n --bind "$2" ${PARTS}/empty && "$1" -n --bind "$2$3" "${PARTS}/empty$3"`;

/** A line of a table that `mount -a` reads. */
function tableLine(source: string, target: string, type: string, options: string): string {
  const escaped = (path: string): string =>
    path.replace(/[\s\\]/g, (char) => (char < "\x80" ? `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}` : char));
  return `${escaped(source)} ${escaped(target)} ${type} ${options} 0 0\n`;
}

export class Room {
  /** The file that each cover was laid on. When the host replaces that, the kernel takes the cover off. */
  private readonly laid = new Map<string, string>();
  private readonly turns = pLimit(1);
  private isShared = false;

  private constructor(
    readonly mounts: readonly Mount[],
    readonly handle: Handle,
    private readonly namespaces: Namespaces,
    private readonly directory: string,
  ) {}

  /** `directory` is the room's own, and `sharedMemory` the session's. */
  static async build(mounts: Mount[], namespaces: Namespaces, directory: string, sharedMemory: string): Promise<Room> {
    const parts = join(directory, "parts");
    mkdirSync(join(parts, "empty"), { recursive: true });
    writeFileSync(join(parts, "closed"), "", { mode: 0 });
    const ordered = byDepth(mounts);
    const options = [
      // Bubblewrap builds each command's root there, whether or not the room shows it.
      ...["--dir", "/tmp"],
      ...ordered.flatMap((mount, index) => optionsFor(mount, join(directory, String(index)))),
      // Each command mounts its session's /proc over the host's, which bubblewrap needs until then.
      ...["--bind", "/proc", "/proc", "--dev", "/dev", "--bind", sharedMemory, "/dev/shm", "--ro-bind", parts, PARTS],
      ...[...ordered.filter(({ kind }) => kind === "blank").map(({ path }) => path), "/dev", "/"].flatMap((path) => [
        "--remount-ro",
        path,
      ]),
    ];
    const [overlays, optionsFile] = [join(directory, "overlays"), join(directory, "options")];
    writeFileSync(overlays, ordered.map((mount, index) => overlayFor(mount, directory, index)).join(""));
    writeFileSync(optionsFile, `${options.join("\0")}\0`);
    const build = [pathOf("unshare"), "--mount", "--propagation", "slave", pathOf("sh"), "-c", BUILD, "sh"];
    const bwrap = [pathOf("bwrap"), "--args", "4"];
    const words = [...namespaces.enter(), ...build, overlays, optionsFile, ...bwrap];
    return new Room(mounts, await makeNamespace("mnt", words, { cwd: directory }), namespaces, directory);
  }

  /** Lays those of the covers that are not in place. */
  cover(covers: readonly Cover[]): Promise<void> {
    return this.turns(() => this.layMissing(covers));
  }

  private async layMissing(covers: readonly Cover[]): Promise<void> {
    const hidden = new Set(covers.filter(({ kind }) => kind === "hide").map(({ path }) => path));
    const inView = covers.filter(({ path }) => !lineage(parentOf(path)).some((above) => hidden.has(above)));
    const missing = byDepth(inView).flatMap((cover) => {
      const [key, identity] = [`${cover.kind} ${cover.path}`, identityOf(cover.path)];
      return identity === undefined || this.laid.get(key) === identity ? [] : { ...cover, key, identity };
    });
    if (missing.length > 0) await this.lay(missing, COVER_TRIES);
    for (const { key, identity } of missing) this.laid.set(key, identity);
    if (!this.isShared) await this.share();
  }

  /**
   * From now on, a new cover reaches the commands that are already running. Covers that were made from a shared mount
   * would also be copied onto each other, so this comes after the first ones, and leaves out what they are made of.
   */
  private async share(): Promise<void> {
    await this.mount(["--make-rshared", "/"]);
    await this.mount(["--make-private", PARTS]);
    this.isShared = true;
  }

  /** A file may go while this is done, or be in a directory that the room no longer shows. Such a one needs no cover. */
  private async lay(covers: readonly Cover[], tries: number): Promise<void> {
    // `mount` binds a path and then makes it read-only, and only the first step reaches a command that is running.
    // A second bind is read-only from the start.
    const times = ({ kind }: Cover): number => (kind === "freeze" && this.isShared ? 2 : 1);
    const lines = new Set(covers.map((cover) => coverLine(cover).repeat(times(cover))));
    writeFileSync(join(this.directory, "parts", "covers"), [...lines].join(""));
    try {
      await this.mount(["--all", "--no-canonicalize", "--fstab", `${PARTS}/covers`]);
    } catch (error) {
      const test = [pathOf("sh"), "-c", WHICH_EXIST, "sh", ...covers.map(({ path }) => path)];
      const exist = await runProgram([...this.namespaces.enter(this.handle), ...test]);
      const left = covers.filter((_, index) => exist[index] === "y");
      // Where many files go one after another, as in a busy /tmp, each failure has its own cause and uses up no try.
      const triesLeft = left.length < covers.length ? tries : tries - 1;
      if (triesLeft === 0) throw error;
      await this.lay(left, triesLeft);
    }
  }

  /** Freezes a directory that lies under a freeze in a mounted tree, so that it stays frozen if the host moves it out. */
  async freezeUnseen(tree: string, path: string): Promise<void> {
    const script = [pathOf("sh"), "-c", FREEZE_UNSEEN, "sh", pathOf("mount"), tree, path.slice(tree.length)];
    const inCopy = [pathOf("unshare"), "--mount", "--propagation", "unchanged"];
    await runProgram([...this.namespaces.enter(this.handle), ...inCopy, ...script]);
  }

  /** Whether a process, given by its directory in /proc, was started in this room. */
  holds(process: string): boolean {
    return ifReachable(() => statSync(`${process}/root${PARTS}`).ino) === statOf(join(this.directory, "parts"))?.ino;
  }

  close(): void {
    this.handle.close();
    rmSync(this.directory, { recursive: true, force: true });
  }

  private mount(args: string[]): Promise<string> {
    return runProgram([...this.namespaces.enter(this.handle), pathOf("mount"), "--no-mtab", ...args]);
  }
}

/** Bubblewrap's options for a mount. It may keep something of its own at `spare`. */
function optionsFor(mount: Mount, spare: string): string[] {
  switch (mount.kind) {
    case "read":
      return ["--ro-bind", mount.path, mount.path];
    case "write":
      return ["--bind", mount.path, mount.path];
    case "own":
      mkdirSync(mount.source, { recursive: true, mode: 0o700 });
      // Its time tells when it was last used.
      utimesSync(mount.source, new Date(), new Date());
      return ["--bind", mount.source, mount.path];
    case "text":
      writeFileSync(spare, mount.content, { mode: 0o600 });
      return ["--ro-bind", spare, mount.path];
    case "link":
      return ["--symlink", mount.target, mount.path];
    case "blank":
      return ["--tmpfs", mount.path];
  }
}

/** The options name only links in the room's directory, since they cannot hold a path with a comma or a colon. */
function overlayFor(mount: Mount, directory: string, index: number): string {
  if (mount.kind !== "own" || !mount.over) return "";
  symlinkSync(mount.over, join(directory, `${index}.lower`));
  symlinkSync(mount.source, join(directory, `${index}.upper`));
  mkdirSync(join(directory, `${index}.work`));
  const options = `lowerdir=${index}.lower,upperdir=${index}.upper,workdir=${index}.work,userxattr,index=off`;
  return tableLine("overlay", mount.source, "overlay", options);
}

function coverLine({ kind, path }: Cover): string {
  // A mount may add to the restrictions of the one that it lies in, but cannot leave any out.
  const readOnly = "rbind,ro,nosuid,nodev";
  const standIn = `${PARTS}/${statOf(path)?.isDirectory() ? "empty" : "closed"}`;
  // `mount --all` would pass over a path that is a mount point already, were it spelled as the kernel spells it.
  return tableLine(kind === "hide" ? standIn : path, `/.${path}`, "none", kind === "pin" ? "rbind" : readOnly);
}
