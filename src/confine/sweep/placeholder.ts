// Where the agent has no directory of settings yet, nothing would tell its first setting from one that a job planted.
// So it gets an empty one for as long as the job runs, which the job has never been able to write in.

import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmdirSync } from "node:fs";
import { settingsFolderOf } from "../../paths/agent-settings.js";
import { childOf } from "../../paths/disk.js";
import { statOf } from "../files/look.js";
import type { Room } from "../files/room.js";
import { sight } from "../files/sight.js";
import { accept, type ProjectGuard } from "./guard.js";

/** `rooms` has the room of every guard in the project. */
export async function makePlaceholder(
  agent: string,
  guard: ProjectGuard,
  rooms: Map<ProjectGuard, Room>,
): Promise<void> {
  const folder = settingsFolderOf(agent);
  if (folder === undefined) return;
  const [tree = ""] = guard.scope.trees;
  const [path, hooks] = [childOf(tree, folder), childOf(tree, ".git/hooks")];
  const canHide = [...rooms.keys()].every(({ frozen, scope }) => frozen.has(hooks) && scope.trees[0] === tree);
  if (!canHide || statOf(path)) return;
  // A process that opened it before its cover was on could write there ever after. So it is made in a frozen
  // directory, and moves into place with its cover.
  const unseen = childOf(hooks, `${randomUUID()}.sample`);
  guard.placeholder = path;
  guard.save();
  mkdirSync(unseen);
  try {
    for (const room of new Set(rooms.values())) await room.freezeUnseen(tree, unseen);
    renameSync(unseen, path);
  } catch {
    // Without it, the agent's first setting is taken out like any other.
    return rmdirSync(unseen);
  }
  for (const { frozen, paths, settings } of rooms.keys()) {
    for (const set of [frozen, paths]) set.add(path);
    settings[tree]?.push(path);
  }
  accept(path, sight(path));
}

export function removePlaceholder(guard: ProjectGuard): void {
  try {
    if (!guard.placeholder || !guard.frozen.has(guard.placeholder)) return;
    rmdirSync(guard.placeholder);
    accept(guard.placeholder, undefined);
  } catch {
    // The agent has put its settings there.
  }
}
