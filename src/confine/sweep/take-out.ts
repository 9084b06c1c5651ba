// Changes a project from outside while confined code may still be at work in it. Nothing is ever destroyed.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { MINUTE } from "../../base/duration.js";
import { nameOf, parentOf } from "../../paths/disk.js";
import { confineDir } from "../../protocol/ticket.js";
import { ifReachable, statOf } from "../files/look.js";
import type { Sight } from "../files/sight.js";
import { runProgram } from "../programs.js";

/** Opens a directory whatever its permissions are. */
const O_PATH = 0o10000000;

/** Holds a directory open, so that no link which is put on the way to it can lead the work elsewhere. */
async function inDirectory<T>(directory: string, work: (held: string) => T | Promise<T>): Promise<T> {
  const fd = fs.openSync(directory, O_PATH | fs.constants.O_DIRECTORY);
  try {
    const held = `/proc/${process.pid}/fd/${fd}`;
    if (fs.readlinkSync(held) !== directory) throw new Error(`${directory} has become a link`);
    const { mode } = fs.fstatSync(fd);
    if ((mode & 0o700) !== 0o700) fs.chmodSync(held, mode | 0o700);
    return await work(held);
  } finally {
    fs.closeSync(fd);
  }
}

/** Git can run a hook in a directory that nobody may list. */
export async function makeListable(directory: string): Promise<void> {
  const stats = statOf(directory);
  if (stats?.isDirectory() && (stats.mode & 0o500) !== 0o500) await inDirectory(directory, () => undefined);
}

/** Puts `instead`, or nothing, in the place of what is at a path. It gives where that is now, if there was anything. */
export async function takeOut(stateDir: string, path: string, instead: Sight | undefined): Promise<string | undefined> {
  if (statOf(path)?.isDirectory()) await inDirectory(path, () => undefined);
  return inDirectory(parentOf(path), async (held) => {
    const [place, aside, fresh] = [nameOf(path), `sayso-${randomUUID()}`, `sayso-${randomUUID()}`];
    const at = (name: string): string => join(held, name);
    if (instead?.kind === "link") fs.symlinkSync(instead.content, at(fresh));
    else if (instead)
      fs.writeFileSync(at(fresh), instead.content, { encoding: "latin1", flag: "wx", mode: instead.mode });
    // Under another name it is harmless at once, however long the move to another disk takes.
    ifReachable(() => fs.renameSync(at(place), at(aside)));
    if (instead) fs.renameSync(at(fresh), at(place));
    if (!statOf(at(aside))) return undefined;
    const store = join(confineDir(stateDir), "taken-out");
    fs.mkdirSync(store, { recursive: true, mode: 0o700 });
    const kept = join(fs.mkdtempSync(join(store, `${new Date().toISOString().slice(0, 10)}-`)), place);
    await runProgram(["mv", "-T", at(aside), kept], { timeout: MINUTE });
    return kept;
  });
}
