// Keeps one session's commands from leaving anything in a project that would later run outside.
//
// Before a command starts, scope.ts lists what needs guarding, and what exists of that is frozen. The rest, such as git's
// config or a file that is not there yet, is checked instead. A first round (round.ts) notes how each path is. The
// command's guard (guard.ts) then goes on patrol (patrol.ts): it makes a round on each change, each second, and after its
// last process has ended. A round hands each path to check.ts, which takes out what the command may not leave.
import { mkdirSync } from "node:fs";
import { SECOND } from "../../base/duration.js";
import { isAlive } from "../../base/process.js";
import type { Layout } from "../files/layout.js";
import { entriesOf, statOf } from "../files/look.js";
import type { Room } from "../files/room.js";
import type { Rooms } from "../files/rooms.js";
import { sight } from "../files/sight.js";
import type { Namespaces } from "../namespaces.js";
import type { Setting } from "../setting.js";
import { gitHints, staleSettings } from "./advice.js";
import { guards, ProjectGuard } from "./guard.js";
import { callForRound, catchUp, finish, finishAll, makeRound, type Patrol, patrols, turns } from "./patrol.js";
import { Round } from "./round.js";
import { scopeOf } from "./scope.js";
import { GuardWatcher } from "./watcher.js";

/** A command may change git's config for this long. After that it is frozen, and a change to it is the person's. */
const CONFIG_OPEN_MS = 10 * SECOND;
const ROUND_EVERY_MS = SECOND;
/** A command that ends sooner is spared the cost of watches and of a saved guard. */
const WATCH_AFTER_MS = 50;

export class Sweeper {
  private readonly own = new Set<Patrol>();

  constructor(
    private readonly namespaces: Namespaces,
    private readonly rooms: Rooms,
  ) {}

  get roomsInUse(): Room[] {
    return [...this.own].map(({ room }) => room);
  }

  /** Notes how things are, and gives a room with the covers on. What is taken out is told in `refusals`. */
  enter(wrapper: string, setting: Setting, layout: Layout, refusals: string[]): Promise<Room> {
    return turns(async () => {
      let { scope, covers } = await scopeOf(setting, layout);
      const others = [...guards].filter((other) => other.overlaps(scope));
      for (const other of others) await catchUp(other);
      // What they have taken out, such as a link or an include, may have shaped the scope.
      if (others.length > 0) ({ scope, covers } = await scopeOf(setting, layout));
      const guard = new ProjectGuard(scope);
      try {
        const first = await new Round(guard).run();
        const all = [...layout.covers, ...covers];
        const room = await this.rooms.prepare({ ...layout, covers: all }, setting.profile);
        guard.frozen = new Set(all.flatMap(({ kind, path }) => (kind === "freeze" && statOf(path) ? path : [])));
        guard.listener = refusals;
        mkdirSync(guard.projectDir, { recursive: true, mode: 0o700 });
        layout.warnings.push(...gitHints(setting, first));
        const watcher = new GuardWatcher(guard, () => callForRound(patrol));
        const patrol: Patrol = { guard, setting, room, covers, watcher, refusals, first, wrapper, roundAt: Date.now() };
        setTimeout(() => {
          if (patrols.has(patrol)) watcher.follow(first.directories);
          callForRound(patrol);
        }, WATCH_AFTER_MS);
        guards.add(guard);
        for (const set of [patrols, this.own]) set.add(patrol);
        return room;
      } catch (error) {
        guard.dismiss();
        throw error;
      }
    });
  }

  /** Sweeps after a command. If its wrapper was killed, the next command in the project is told what was taken out. */
  leave(wrapper: string): Promise<void> {
    return turns(async () => {
      const patrol = [...this.own].find((one) => one.wrapper === wrapper);
      if (!patrol) return;
      const { guard } = patrol;
      patrol.wrapper = undefined;
      try {
        const isHeard = isAlive(wrapper);
        if (!isHeard) guard.stopTelling();
        const last = await this.lookAfter(patrol, true);
        if (last && isHeard) patrol.refusals.push(...guard.collectUntold(), ...staleSettings(patrol.first, last));
      } catch (error) {
        guard.stopTelling();
        throw error;
      } finally {
        guard.listener = undefined;
      }
    });
  }

  /** It throws if a round has failed, and the session must then end. */
  async upkeep(): Promise<void> {
    for (const patrol of this.own)
      await turns(() => this.lookAfter(patrol, Date.now() > patrol.roundAt + ROUND_EVERY_MS));
  }

  /** For when every process of the session has been killed. */
  close(): Promise<void> {
    return turns(async () => {
      const ended = [...this.own];
      for (const patrol of ended) this.end(patrol);
      await finishAll(ended.map(({ guard }) => guard));
    });
  }

  /** Gives the round that it made, if it made one. */
  private async lookAfter(patrol: Patrol, isDue: boolean): Promise<Round | undefined> {
    if (patrol.failure) throw patrol.failure;
    const { room, wrapper } = patrol;
    const listed = this.namespaces.processes();
    const inRoom = listed.filter((one) => holds(room, one));
    // A process that forks and exits can slip through one listing, but its child is then in the next.
    const noneIsNew = (): boolean => this.namespaces.processes().every((one) => listed.includes(one));
    const hasWrapper = wrapper !== undefined && isAlive(wrapper);
    if (!hasWrapper && inRoom.length === 0 && noneIsNew()) return this.makeLastRound(patrol);

    const keepsConfigOpen = (one: Patrol): boolean => one.room === room && mayChangeConfig(one, inRoom);
    const startsSealing = !patrol.isSealing && ![...this.own].some(keepsConfigOpen);
    if (startsSealing) {
      patrol.isSealing = true;
      this.rooms.spend(room);
    }
    return isDue || startsSealing ? makeRound(patrol) : undefined;
  }

  private async makeLastRound(patrol: Patrol): Promise<Round> {
    const { guard } = patrol;
    this.end(patrol);
    // A wrapper that never took its leave was killed, so nobody reads its note.
    if (patrol.wrapper !== undefined) guard.stopTelling();
    const last = await finish(guard);
    // The other jobs in the project get covers for what this command has left, such as a new config.
    for (const other of patrols) if (other.guard.overlaps(guard.scope)) await makeRound(other).catch(() => undefined);
    return last;
  }

  private end(patrol: Patrol): void {
    patrol.watcher.follow([]);
    for (const set of [patrols, this.own]) set.delete(patrol);
  }
}

/** A process whose first thread has ended shows its room only through the others. */
function holds(room: Room, process: string): boolean {
  if (statOf(`${process}/root/proc`)) return room.holds(process);
  return entriesOf(`${process}/task`).some(({ name }) => room.holds(`${process}/task/${name}`));
}

/** A job that its command has left behind never may. A slow `git submodule add` may, since it writes its settings last. */
function mayChangeConfig({ wrapper, guard, setting }: Patrol, processes: string[]): boolean {
  if (wrapper === undefined) return false;
  if (setting.profile.installs || Date.now() < guard.startedAt + CONFIG_OPEN_MS) return true;
  return processes.some((process) => sight(`${process}/exe`)?.content.endsWith("/git"));
}
