import { spawnSync } from "node:child_process";
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../support/sandbox.js";

const SIZE_BYTES = 32 * 1024 * 1024;
const TMPFS_MAGIC = 0x01021994;

/** The state directory on a small tmpfs, in a mount namespace that ends with the run's processes. */
export class SmallDisk {
  private constructor(
    /** Put before a command to run it in the namespace, under the same pid. */
    readonly enter: string[],
    /** The state directory, as seen from outside the namespace. */
    readonly outside: string,
  ) {}

  /** Undefined where the system allows no such namespace. */
  static async mount(box: Sandbox) {
    const asRoot = process.getuid() === 0;
    const script = `mount -t tmpfs -o size=${SIZE_BYTES},mode=700 tmpfs "$0" && echo mounted || exit
      while [ -d "$1" ] && kill -0 ${process.pid}; do sleep 1; done`;
    const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    if (spawnSync("unshare", ["--version"], { env }).status !== 0) return undefined;
    const holder = box.spawn("unshare", [asRoot ? "-m" : "-Urm", "sh", "-c", script, box.stateDir, box.root], { env });
    if (!(await holder.waitForOutput(/^mounted/).catch(() => false))) return undefined;
    const { pid } = holder.child;
    const flags = ["-t", String(pid), "-m", ...(asRoot ? [] : ["-U", "--preserve-credentials"]), "-w"];
    if (spawnSync("nsenter", [...flags, "true"], { env: box.env }).status !== 0) return undefined;
    return new SmallDisk(["nsenter", ...flags], `/proc/${pid}/root${box.stateDir}`);
  }

  /** Leaves so many blocks free, since a write that half fits is the harder case. */
  fill(freeBlocks: number) {
    const { type, bsize, blocks, bavail } = statfsSync(this.outside);
    if (type !== TMPFS_MAGIC || blocks * bsize > SIZE_BYTES) throw new Error(`${this.outside} is not the small disk`);
    try {
      writeFileSync(join(this.outside, "ballast"), Buffer.alloc(Math.max(bavail - freeBlocks, 0) * bsize));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }

  free() {
    rmSync(join(this.outside, "ballast"), { force: true });
  }
}

export const canLimitFileSize = () => spawnSync("prlimit", ["--version"]).status === 0;

/** Writes past this offset fail, also inside a file that is already longer. It does nothing to a process that is gone. */
export function limitFileSize(pid: number, bytes: number | "unlimited") {
  spawnSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
}
