// Takes sayso out of one agent everywhere, and looks for what still calls it afterwards.
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { InstallRecord } from "../../../adapters/agents/install/install-record.js";
import type { Installer, InstallTarget } from "../../../adapters/agents/install/installer.js";
import { Rehearsal } from "../../../adapters/agents/install/rehearsal.js";
import { takeOut } from "../../../adapters/agents/install/removal.js";
import { linesRemovedIn, stateDirAskedBy } from "../../../adapters/agents/install/removed-lines.js";
import { hasCode, messageOf } from "../../base/error.js";
import type { UninstallReport } from "./report.js";

/** Where an administrator gives agents their settings. */
const MANAGED_FOLDERS = [
  ...["claude-code", "codex", "gemini-cli"].map((name) => join("/etc", name)),
  ...["ClaudeCode", "GeminiCli"].map((name) => join("/Library/Application Support", name)),
];

export function leaveAgent(
  installer: Installer,
  base: InstallTarget,
  projects: string[],
  report: UninstallReport,
): void {
  const { name, title } = installer;
  const record = new InstallRecord(base.stateDir);
  const folders = new Set(MANAGED_FOLDERS);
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
    if (isFoundBySearch && !asked && look.drafts.size > 0) continue;
    try {
      report.removed(`${title}${projectDir ? ` in ${projectDir}` : ""}`, takeOut(installer, target, projects));
    } catch (error) {
      hasFailed = true;
      report.failed(`${title} may still have its hook: ${messageOf(error)}`);
    }
  }
  if (hasFailed) return;

  const recorded = Object.keys(new InstallRecord(base.stateDir).originalsOf(name));
  for (const file of recorded.filter((one) => callsHook(one, name))) {
    report.failed(`${file} still has sayso's hook. Set the variables that ${title} had when sayso was installed.`);
  }
  folders.delete(base.stateDir);
  for (const file of [...folders]
    .flatMap(settingsIn)
    .filter((one) => !recorded.includes(one) && callsHook(one, name))) {
    report.note(`${file} has a hook that sayso did not write. Remove it yourself: with no daemon, it blocks ${title}.`);
  }
}

function settingsIn(folder: string): string[] {
  try {
    return readdirSync(folder).flatMap((name) => (/\.(jsonc?|toml)$/.test(name) ? join(folder, name) : []));
  } catch {
    return [];
  }
}

function callsHook(file: string, agent: string): boolean {
  try {
    return new RegExp(String.raw`sayso\b.{0,300}?\bhook\W+${agent}\b`).test(new Rehearsal().read(file) ?? "");
  } catch {
    return false; // An agent loads no hook from a file that cannot be read.
  }
}
