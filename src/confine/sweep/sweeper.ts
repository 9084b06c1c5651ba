// Keeps one session's commands from leaving anything in a project that would later run outside.
import { mkdirSync } from "node:fs";
import { SECOND } from "../../base/duration.js";
import { isAlive } from "../../base/process.js";
import type { Layout } from "../files/layout.js";
import { entriesOf, statOf } from "../files/look.js";
import type { Room } from "../files/room.js";
import type { Rooms } from "../files/rooms.js";
import type { Namespaces } from "../namespaces.js";
import type { Setting } from "../setting.js";
import { gitHints, staleSettings } from "./advice.js";
import { guards, ProjectGuard } from "./guard.js";
import { call, catchUp, finish, finishAll, type Post, posts, silence, sweep, turns } from "./posts.js";
import { Round } from "./round.js";
import { scopeOf } from "./scope.js";
import { sight } from "./sight.js";
import { GuardWatcher } from "./watcher.js";

/** So long a command may change git's config. After that it is frozen, and a change to it is the person's. */
const YOUNG_MS = 10 * SECOND;
const ROUND_EVERY_MS = SECOND;
/** A command that ends sooner is spared the cost of watches and of a saved guard. */
const WATCH_AFTER_MS = 50;

export class Sweeper {
  private readonly own = new Set<Post>();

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
      const probe = new ProjectGuard(scope);
      const others = [...guards].filter((other) => other.overlaps(probe));
      for (const other of others) await catchUp(other);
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
        const watcher = new GuardWatcher(guard, () => call(post));
        const post: Post = { guard, setting, room, covers, watcher, refusals, first, wrapper, roundAt: Date.now() };
        setTimeout(() => {
          if (posts.has(post)) watcher.follow(first.directories);
          call(post);
        }, WATCH_AFTER_MS);
        guards.add(guard);
        for (const set of [posts, this.own]) set.add(post);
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
      const post = [...this.own].find((one) => one.wrapper === wrapper);
      if (!post) return;
      const { guard } = post;
      post.wrapper = undefined;
      try {
        const isHeard = isAlive(wrapper);
        if (!isHeard) silence(guard);
        const last = await this.lookAfter(post, true);
        if (last && isHeard) post.refusals.push(...guard.collectUntold(), ...staleSettings(post.first, last));
      } catch (error) {
        silence(guard);
        throw error;
      } finally {
        guard.listener = undefined;
      }
    });
  }

  /** It throws if a sweep has failed, and the session must then end. */
  async upkeep(): Promise<void> {
    for (const post of this.own) await turns(() => this.lookAfter(post, Date.now() > post.roundAt + ROUND_EVERY_MS));
  }

  /** For when every process of the session has been killed. */
  close(): Promise<void> {
    return turns(async () => {
      const ended = [...this.own];
      for (const post of ended) this.end(post);
      await finishAll(ended.map(({ guard }) => guard));
    });
  }

  private async lookAfter(post: Post, isDue: boolean): Promise<Round | undefined> {
    if (post.failure) throw post.failure;
    const { room } = post;
    const listed = this.namespaces.processes();
    const inside = listed.filter((one) => holds(room, one));
    // A process that forks and exits can slip through one listing, but its child is then in the next.
    const isOver = (): boolean => this.namespaces.processes().every((one) => listed.includes(one));
    const hasWrapper = post.wrapper !== undefined && isAlive(post.wrapper);
    if (!hasWrapper && inside.length === 0 && isOver()) {
      this.end(post);
      if (post.wrapper !== undefined) silence(post.guard);
      const last = await finish(post.guard);
      for (const other of posts) if (other.guard.overlaps(post.guard)) await sweep(other).catch(() => undefined);
      return last;
    }
    const isYoung = ({ wrapper, guard, setting }: Post): boolean =>
      wrapper !== undefined &&
      (!!setting.profile.installs || Date.now() < guard.startedAt + YOUNG_MS || runsGit(inside));
    const turnsLate = !post.isLate && ![...this.own].some((one) => one.room === room && isYoung(one));
    if (turnsLate) {
      post.isLate = true;
      this.rooms.spend(room);
    }
    return isDue || turnsLate ? sweep(post) : undefined;
  }

  private end(post: Post): void {
    post.watcher.follow([]);
    for (const set of [posts, this.own]) set.delete(post);
  }
}

/** A process whose first thread has ended shows its room only through the others. */
function holds(room: Room, process: string): boolean {
  if (statOf(`${process}/root/proc`)) return room.holds(process);
  return entriesOf(`${process}/task`).some(({ name }) => room.holds(`${process}/task/${name}`));
}

/** A slow `git submodule add` writes its settings last. */
function runsGit(processes: string[]): boolean {
  return processes.some((process) => sight(`${process}/exe`)?.content.endsWith("/git"));
}
