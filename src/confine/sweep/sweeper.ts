// Keeps one session's commands from leaving anything in a project that would later run outside.
import pLimit from "p-limit";
import { SECOND } from "../../base/duration.js";
import { messageOf } from "../../base/error.js";
import { isAlive } from "../../base/process.js";
import { type Layout, withPins } from "../files/layout.js";
import { entriesOf, statOf } from "../files/look.js";
import type { Cover } from "../files/mounts.js";
import type { Room } from "../files/room.js";
import type { Rooms } from "../files/rooms.js";
import type { Namespaces } from "../namespaces.js";
import type { Setting } from "../setting.js";
import { gitHints, staleSettings } from "./advice.js";
import { Guard, guards, known } from "./guard.js";
import { makePlaceholder, removePlaceholder } from "./placeholder.js";
import { Round } from "./round.js";
import { scopeOf } from "./scope.js";
import { isAlike, sight } from "./sight.js";
import { GuardWatcher } from "./watcher.js";

/** So long a command may change git's config. After that it is frozen, and a change to it is the person's. */
const YOUNG_MS = 10 * SECOND;
const ROUND_EVERY_MS = SECOND;

/** A guard whose processes may be alive. */
interface Post {
  guard: Guard;
  setting: Setting;
  room: Room;
  covers: Cover[];
  watcher: GuardWatcher;
  refusals: string[];
  /** The round from before the command started. */
  first: Round;
  /** Its command's wrapper, as `identify` gives it, until that has ended. */
  wrapper?: string;
  isLate?: boolean;
  isCalled?: boolean;
  roundAt: number;
  failure?: unknown;
}

/** All sessions take turns, since they may share a repository. */
const turns = pLimit(1);
const posts = new Set<Post>();

/** Takes out what the commands of a keeper that was killed have left. */
export async function finishLeftGuards(stateDir: string): Promise<void> {
  const left = Guard.leftIn(stateDir);
  for (const guard of left) guards.add(guard);
  for (const guard of left) await finish(guard).catch((error: unknown) => console.error(messageOf(error)));
}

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
      const probe = new Guard(scope);
      const others = [...guards].filter((other) => other.overlaps(probe));
      for (const other of others) await catchUp(other);
      if (others.length > 0) ({ scope, covers } = await scopeOf(setting, layout));
      const guard = new Guard(scope);
      try {
        const first = await new Round(guard).run();
        const all = [...layout.covers, ...covers];
        const room = await this.rooms.prepare({ ...layout, covers: all }, setting.profile);
        guard.frozen = new Set(all.flatMap(({ kind, path }) => (kind === "freeze" && statOf(path) ? path : [])));
        guard.listener = refusals;
        guard.save();
        layout.warnings.push(...gitHints(setting, first));
        const watcher = new GuardWatcher(guard, () => call(post));
        const post: Post = { guard, setting, room, covers, watcher, refusals, first, wrapper, roundAt: Date.now() };
        watcher.follow(first.directories);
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
      for (const { guard } of ended) silence(guard);
      for (const { guard } of ended) await finish(guard);
    });
  }

  private async lookAfter(post: Post, isDue: boolean): Promise<Round | undefined> {
    if (post.failure) throw post.failure;
    const { room } = post;
    const listed = this.namespaces.processes();
    const inside = listed.filter((one) => holds(room, one));
    // A process that forks and exits can slip through one listing, but its child is then in the next.
    const isOver = (): boolean => this.namespaces.processes().every((one) => listed.includes(one));
    if (post.wrapper === undefined && inside.length === 0 && isOver()) {
      this.end(post);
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
    post.guard.endedAt = Date.now() + 1;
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

/** Leaves what its command has not been told to the next one. */
function silence(guard: Guard): void {
  const untold = guard.listener?.splice(0) ?? [];
  guard.listener = undefined;
  for (const sentence of untold) guard.tell(sentence);
}

function call(post: Post): void {
  if (post.isCalled) return;
  post.isCalled = true;
  turns(() => {
    post.isCalled = false;
    return posts.has(post) ? sweep(post, true) : undefined;
  }).catch(() => undefined);
}

/** Nothing starts in a project before what earlier commands left there has been taken out. */
async function catchUp(guard: Guard): Promise<void> {
  const post = [...posts].find((one) => one.guard === guard);
  await (post ? sweep(post) : finish(guard));
}

/** A failure is kept, for the post's own session to end on. */
async function sweep(post: Post, isHasty = false): Promise<Round> {
  const { guard, room } = post;
  try {
    // A dev server's output may never be read.
    if (post.wrapper !== undefined && (post.isLate || !isAlive(post.wrapper))) silence(guard);
    const round = await new Round(guard, isHasty).run();
    if (!isHasty) post.roundAt = Date.now();
    post.watcher.follow(round.directories);
    await room.cover(post.covers);
    if (post.isLate) await seal(post, round.configs);
    guard.save();
    return round;
  } catch (error) {
    if (!post.failure)
      guard.tell(`A confined session was ended, since a check of its project failed: ${messageOf(error)}.`);
    post.failure = uncheckable(error);
    throw post.failure;
  }
}

async function seal({ guard, room, setting }: Post, configs: string[]): Promise<void> {
  const covers = configs.map((path): Cover => ({ kind: "freeze", path }));
  await room.cover(withPins(covers, room.mounts));
  for (const path of configs) {
    // It counts only if the cover went on the file that was checked.
    const [now, checked] = [sight(path), known.get(path)];
    if (now?.id !== checked?.id || !isAlike(now, checked)) continue;
    guard.sealed.add(path);
    guard.made.delete(path);
  }
  const near = [...posts].filter((other) => other.guard.scope.roots.includes(guard.scope.trees[0] ?? ""));
  if (!near.every(({ isLate }) => isLate)) return;
  await makePlaceholder(setting.ticket.agent, guard, new Map(near.map((one) => [one.guard, one.room])));
}

/** The last round of a guard whose processes have ended. If it fails, the guard stays, and stops later commands. */
async function finish(guard: Guard): Promise<Round> {
  try {
    const round = await new Round(guard).run();
    removePlaceholder(guard);
    guard.dismiss();
    return round;
  } catch (error) {
    guard.save();
    throw uncheckable(error);
  }
}

function uncheckable(error: unknown): Error {
  return new Error(`what a confined command left in the project could not be checked: ${messageOf(error)}`);
}
