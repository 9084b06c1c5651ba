// The rounds that are made for a guard, from its command's start until its last process has ended.
import pLimit from "p-limit";
import { messageOf } from "../../base/error.js";
import { isAlive } from "../../base/process.js";
import { withPins } from "../files/layout.js";
import type { Cover } from "../files/mounts.js";
import type { Room } from "../files/room.js";
import { isAlike, sight } from "../files/sight.js";
import type { Setting } from "../setting.js";
import { expected, guards, ProjectGuard } from "./guard.js";
import { makePlaceholder, removePlaceholder } from "./placeholder.js";
import { Round } from "./round.js";
import type { GuardWatcher } from "./watcher.js";

/** A guard whose processes may be alive, with what it takes to go on checking on them. */
export interface Patrol {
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
  /** No command in its room may change git's config any longer, so each round freezes the configs that it finds. */
  isSealing?: boolean;
  hasRoundQueued?: boolean;
  /** When its last full round ended. */
  roundAt: number;
  /** Why a round failed. Its session then ends. */
  failure?: unknown;
}

/** All sessions take turns, since they may share a repository. */
export const turns = pLimit(1);
export const patrols = new Set<Patrol>();

/** Queues a hasty round, unless one is queued already. */
export function callForRound(patrol: Patrol): void {
  if (patrol.hasRoundQueued) return;
  patrol.hasRoundQueued = true;
  turns(() => {
    patrol.hasRoundQueued = false;
    return patrols.has(patrol) ? makeRound(patrol, true) : undefined;
  }).catch(() => undefined);
}

/** Nothing starts in a project before what earlier commands left there has been taken out. */
export async function catchUp(guard: ProjectGuard): Promise<void> {
  const patrol = [...patrols].find((one) => one.guard === guard);
  await (patrol ? makeRound(patrol) : finish(guard));
}

/** Another session may call this too. So a failure is kept, for the patrol's own session to end on. */
export async function makeRound(patrol: Patrol, isHasty = false): Promise<Round> {
  const { guard, room } = patrol;
  try {
    // The output of a command that runs this long, such as a dev server, may never be read.
    if (patrol.wrapper !== undefined && (patrol.isSealing || !isAlive(patrol.wrapper))) guard.stopTelling();
    const round = await new Round(guard, isHasty).run();
    if (!isHasty) patrol.roundAt = Date.now();
    patrol.watcher.follow(round.directories);
    await room.cover(patrol.covers);
    if (patrol.isSealing) {
      await seal(patrol, round.configs);
      await keepPlaceForSettings(patrol);
    }
    guard.save();
    return round;
  } catch (error) {
    if (!patrol.failure)
      guard.tell(`A confined session was ended, since a check of its project failed: ${messageOf(error)}.`);
    patrol.failure = uncheckable(error);
    throw patrol.failure;
  }
}

/** Freezes git's configs, so that a later change to one is known to be the person's. */
async function seal({ guard, room }: Patrol, configs: string[]): Promise<void> {
  const covers = configs.map((path): Cover => ({ kind: "freeze", path }));
  await room.cover(withPins(covers, room.mounts));
  for (const path of configs) {
    // It counts only if the cover went on the file that was checked.
    const [now, checked] = [sight(path), expected.get(path)];
    if (now?.id !== checked?.id || !isAlike(now, checked)) continue;
    guard.sealed.add(path);
    guard.made.delete(path);
  }
}

/** It waits until every patrol in the project is sealing, since the placeholder needs a cover in all of their rooms. */
async function keepPlaceForSettings({ guard, setting }: Patrol): Promise<void> {
  const near = [...patrols].filter((other) => other.guard.scope.roots.includes(guard.scope.trees[0] ?? ""));
  if (!near.every(({ isSealing }) => isSealing)) return;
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

/** One guard's failure does not keep the others from finishing. */
export async function finishAll(ended: ProjectGuard[]): Promise<void> {
  for (const guard of ended) {
    try {
      guard.stopTelling();
      await finish(guard);
    } catch (error) {
      console.error(messageOf(error));
    }
  }
}
