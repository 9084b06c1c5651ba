// Takes sayso out of one agent everywhere.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { linesRemovedIn, stateDirAskedBy } from "../../../adapters/agents/install/hook-lines.js";
import { InstallRecord } from "../../../adapters/agents/install/install-record.js";
import type { Installer, InstallTarget } from "../../../adapters/agents/install/installer.js";
import { Rehearsal } from "../../../adapters/agents/install/rehearsal.js";
import { takeOut } from "../../../adapters/agents/install/removal.js";
import { hasCode, messageOf } from "../../base/error.js";
import { reportLeftoverHooks } from "./leftover-hooks.js";
import type { UninstallReport } from "./report.js";

export function leaveAgent(
  installer: Installer,
  base: InstallTarget,
  projects: string[],
  report: UninstallReport,
): void {
  const { name, title } = installer;
  const record = new InstallRecord(base.stateDir);
  const folders = new Set<string>();
  let hasFailed = false;
  for (const projectDir of [undefined, ...projects]) {
    const target = { ...base, projectDir };
    const look = new Rehearsal(base.configFile);
    try {
      look.run(() => installer.uninstall(target));
    } catch (error) {
      // A project's broken settings that never name sayso are no concern of sayso's.
      const isNamed = [...look.before.values()].some((text) => text?.includes("sayso"));
      const mayHaveHook = !projectDir || isNamed || record.find(name, projectDir);
      if (!mayHaveHook && hasCode(error, "config_invalid", "config_unreadable")) continue;
    }
    // A search can lead into another set-up, even to the home directory of the one that is in daily use.
    const isFoundBySearch = projectDir && projectDir !== process.cwd() && !record.find(name, projectDir);
    const asked = stateDirAskedBy(linesRemovedIn(look, name), name);
    if (isFoundBySearch && asked && asked !== base.stateDir) {
      report.note(`${title}'s hook in ${projectDir} stays, since it asks the daemon in ${asked}.`);
      continue;
    }
    for (const file of look.before.keys()) if (file !== base.configFile) folders.add(dirname(file));
    // A hook that was written by hand is only named, unless it is where the user has pointed.
    if (isFoundBySearch && !asked && look.drafts.size > 0) continue;
    if (projectDir && !existsSync(projectDir) && record.find(name, projectDir)) {
      report.note(
        `${projectDir} is gone. If it has moved, and is not listed above, run sayso uninstall where it is now.`,
      );
    }
    try {
      report.removed(`${title}${projectDir ? ` in ${projectDir}` : ""}`, takeOut(installer, target, projects));
    } catch (error) {
      hasFailed = true;
      report.failed(`${title} may still have its hook: ${messageOf(error)}`);
    }
  }
  if (!hasFailed) reportLeftoverHooks(installer, base.stateDir, folders, report);
}
