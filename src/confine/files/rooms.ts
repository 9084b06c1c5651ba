// The rooms of one session.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Profile } from "../../protocol/confinement.js";
import type { Namespaces } from "../namespaces.js";
import type { Layout } from "./layout.js";
import { identityOf } from "./look.js";
import { type Cover, mountAround, showsHost } from "./mounts.js";
import { Room } from "./room.js";
import { ForeignSockets } from "./sockets.js";

/** So many are kept ready beside those in use, since looks and work take turns with different ones. */
const SPARE_ROOMS = 3;

interface Kept {
  room: Room;
  profile: Profile;
  /** What it was built for. A room without a key takes no new command. */
  key?: string;
  /** The covers that must stay in place while something runs there. */
  covers: Cover[];
}

export class Rooms {
  /** The one that was entered last is at the end. */
  private kept: Kept[] = [];
  private built = 0;
  private readonly sockets: ForeignSockets;
  private readonly sharedMemory: string;

  constructor(
    private readonly namespaces: Namespaces,
    private readonly directory: string,
  ) {
    this.sockets = new ForeignSockets(namespaces.netTables);
    this.sharedMemory = join(directory, "shm");
    mkdirSync(this.sharedMemory);
  }

  /** A room with this layout, ready to be entered. */
  async prepare({ mounts, covers }: Layout, profile: Profile): Promise<Room> {
    // A mount stays with its file, so one that the host has replaced needs a new room. No cover is ever taken off.
    const files = mounts.map((mount) => showsHost(mount) && identityOf(mount.path));
    const key = JSON.stringify([mounts, files, profile.deniedReads, profile.deniedWrites]);
    const room =
      this.kept.find((kept) => kept.key === key)?.room ??
      (await Room.build(mounts, this.namespaces, join(this.directory, `room-${++this.built}`), this.sharedMemory));
    const kept = { room, profile, key, covers };
    this.kept = [...this.kept.filter((other) => other.room !== room), kept];
    await this.coverUp(kept);
    return room;
  }

  /** The next command gets a new room, which sees what has meanwhile been added to the user's own caches. */
  retire(room: Room): void {
    const kept = this.kept.find((one) => one.room === room);
    if (kept && room.mounts.some((mount) => mount.kind === "own" && mount.over)) kept.key = undefined;
  }

  /** The room is getting a cover that no later command must have. */
  spend(room: Room): void {
    for (const kept of this.kept) if (kept.room === room) kept.key = undefined;
  }

  /** Hides the sockets that have appeared, mends the covers that have come off, and closes the rooms that nobody needs. */
  async upkeep(entered: readonly Room[], processes: readonly string[]): Promise<void> {
    const isInUse = ({ room }: Kept): boolean => entered.includes(room) || processes.some((one) => room.holds(one));
    const inUse = this.kept.filter(isInUse);
    const spare = this.kept.filter(({ key }) => key !== undefined).slice(-SPARE_ROOMS);
    const unneeded = this.kept.filter((kept) => !inUse.includes(kept) && !spare.includes(kept));
    this.kept = this.kept.filter((kept) => !unneeded.includes(kept));
    for (const { room } of unneeded) room.close();
    for (const kept of inUse) await this.coverUp(kept);
  }

  close(): void {
    for (const { room } of this.kept) room.close();
  }

  private coverUp({ room, profile, covers }: Kept): Promise<void> {
    const isShown = (path: string): boolean => showsHost(mountAround(path, room.mounts));
    const scratch = room.mounts.filter(({ kind, path }) => kind === "write" && profile.scratch.includes(path));
    const roots = scratch.map(({ path }) => path);
    const sockets = this.sockets.find(isShown, roots, profile.projects).map((path): Cover => ({ kind: "hide", path }));
    return room.cover([...covers, ...sockets]);
  }
}
