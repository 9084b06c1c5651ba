// The rounds that are made for a guard, from its command's start until its last process has ended.
import pLimit from "p-limit";
import { messageOf } from "../../base/error.js";
import { isAlive } from "../../base/process.js";
import { withPins } from "../files/layout.js";
import type { Cover } from "../files/mounts.js";
import type { Room } from "../files/room.js";
import type { Setting } from "../setting.js";
import { guards, known, ProjectGuard } from "./guard.js";
import { makePlaceholder, removePlaceholder } from "./placeholder.js";
import { Round } from "./round.js";
import { isAlike, sight } from "./sight.js";
import type { GuardWatcher } from "./watcher.js";

/** A guard whose processes may be alive. */
export interface Post {
  guard: ProjectGuard;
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
export const turns = pLimit(1);
export const posts = new Set<Post>();

/** Leaves what its command has not been told to the next one. */
export function silence(guard: ProjectGuard): void {
  const untold = guard.listener?.splice(0) ?? [];
  guard.listener = undefined;
  for (const sentence of untold) guard.tell(sentence);
}

export function call(post: Post): void {
  if (post.isCalled) return;
  post.isCalled = true;
  turns(() => {
    post.isCalled = false;
    return posts.has(post) ? sweep(post, true) : undefined;
  }).catch(() => undefined);
}

/** Nothing starts in a project before what earlier commands left there has been taken out. */
export async function catchUp(guard: ProjectGuard): Promise<void> {
  const post = [...posts].find((one) => one.guard === guard);
  await (post ? sweep(post) : finish(guard));
}

/** A failure is kept, for the post's own session to end on. */
export async function sweep(post: Post, isHasty = false): Promise<Round> {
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
export async function finish(guard: ProjectGuard): Promise<Round> {
  try {
    const round = await new Round(guard).run();
    removePlaceholder(guard);
    guard.dismiss();
    return round;
  } catch (error) {
    guard.endedAt = Math.min(guard.endedAt, Date.now());
    guard.save();
    throw uncheckable(error);
  }
}

function uncheckable(error: unknown): Error {
  return new Error(`what a confined command left in the project could not be checked: ${messageOf(error)}`);
}

/** Takes out what the commands of a keeper that was killed have left. */
export async function finishLeftGuards(stateDir: string): Promise<void> {
  const left = ProjectGuard.leftIn(stateDir);
  for (const guard of left) guards.add(guard);
  await finishAll(left);
}

export async function finishAll(ended: ProjectGuard[]): Promise<void> {
  for (const guard of ended) {
    try {
      silence(guard);
      await finish(guard);
    } catch (error) {
      console.error(messageOf(error));
    }
  }
}
