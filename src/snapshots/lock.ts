import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { identify, isAlive } from "../base/process.js";
import { namesIn } from "./files.js";

const MOST_PAUSE_MS = 40;

/**
 * Works alone among all who use this name. Each puts down a file of its own, and goes ahead if it then sees no other.
 * So the file of a process that was killed can be removed by anyone, with no risk of removing a live one.
 */
export async function alone<T>(folder: string, name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const own = [name, identify(process.pid), Math.random()].join();
  const isRival = (file: string): boolean => {
    const [wanted, holder = ""] = file.split(",");
    if (isAlive(holder)) return wanted === name && file !== own;
    rmSync(join(folder, file), { force: true });
    return false;
  };
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (;;) {
    writeFileSync(join(folder, own), "");
    try {
      if (!namesIn(folder).some(isRival)) return await work();
    } finally {
      rmSync(join(folder, own), { force: true });
    }
    await sleep(Math.random() * MOST_PAUSE_MS);
    signal?.throwIfAborted();
  }
}
