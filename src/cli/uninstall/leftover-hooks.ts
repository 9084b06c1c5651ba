// Looks for what still calls sayso's hook after uninstalling, since that would block its agent.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { InstallRecord } from "../../../adapters/agents/install/install-record.js";
import type { Installer } from "../../../adapters/agents/install/installer.js";
import { Rehearsal } from "../../../adapters/agents/install/rehearsal.js";
import type { UninstallReport } from "./report.js";

/** Where an administrator gives agents their settings. */
const MANAGED_FOLDERS = [
  ...["claude-code", "codex", "gemini-cli"].map((name) => join("/etc", name)),
  ...["ClaudeCode", "GeminiCli"].map((name) => join("/Library/Application Support", name)),
];

/** `folders` are those in which the agent's settings were found. */
export function reportLeftoverHooks(
  { name, title }: Installer,
  stateDir: string,
  folders: Iterable<string>,
  report: UninstallReport,
): void {
  const recorded = Object.keys(new InstallRecord(stateDir).originalsOf(name));
  for (const file of recorded.filter((one) => callsHook(one, name))) {
    report.failed(`${file} still has sayso's hook. Set the variables that ${title} had when sayso was installed.`);
  }
  const others = [...MANAGED_FOLDERS, ...folders].filter((folder) => folder !== stateDir).flatMap(settingsIn);
  for (const file of others.filter((one) => !recorded.includes(one) && callsHook(one, name))) {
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
