// Rules name a project's main work tree. What happens in its other worktrees is matched as if it happened there.

import type { Projects } from "../paths/projects.js";
import type { Analysis, RunEffect, WriteEffect } from "../shell/effect.js";
import type { Access } from "./access-rules.js";

/** The same effect in the main work tree. Undefined if it names no path in another worktree. */
export function inMainTree(effect: RunEffect | WriteEffect, projects: Projects): RunEffect | WriteEffect | undefined {
  const move = (path: string | undefined): string | undefined => path && projects.inMainTree(path);
  if (effect.kind === "write") {
    const path = projects.inMainTree(effect.path);
    return path === effect.path ? undefined : { ...effect, path };
  }
  const script = move(effect.script);
  const [path, location] = effect.onPath ? [effect.path, effect.location] : [move(effect.path), move(effect.location)];
  return script === effect.script && path === effect.path ? undefined : { ...effect, script, path, location };
}

/** The analysis with each change and script in a worktree listed for the main work tree as well. */
export function withMainTree(analysis: Analysis, projects: Projects): Analysis {
  const changes = analysis.changes.flatMap((change) => {
    const path = projects.inMainTree(change.path);
    // Removing a worktree does not remove the project.
    const isWholeTree =
      projects.around(change.path) === change.path && change.reach === "tree" && change.glob === undefined;
    return path === change.path || isWholeTree ? [change] : [change, { ...change, path }];
  });
  const calls = analysis.calls.flatMap((call) => {
    const path = call.path !== undefined && call.own ? projects.inMainTree(call.path) : call.path;
    return path === call.path ? [call] : [call, { ...call, path }];
  });
  return { ...analysis, changes, calls };
}

/** The accesses, with each read in a worktree listed for the main work tree as well. */
export function accessesWithMainTree(accesses: Access[], projects: Projects): Access[] {
  return accesses.flatMap((access) => {
    const name = access.kind === "reads" ? projects.inMainTree(access.name) : access.name;
    return name === access.name ? [access] : [access, { ...access, name }];
  });
}
