// Claude Code does not tell a hook whether its own sandbox is on, so this reads the settings as it does.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { commandLineOf } from "../../../src/base/process.js";
import { settingIn, settingsText } from "../hook/settings-text.js";
import { claudeDir } from "./dialog.js";

const MANAGED = "/etc/claude-code/managed-settings.json";

/** The files that it reads, with the one that wins first. The settings on its command line come after the first. */
export function settingsFiles(projectDir: string): [string, ...string[]] {
  const ofProject = ["settings.local.json", "settings.json"].map((name) => join(projectDir, ".claude", name));
  return [MANAGED, ...ofProject, join(claudeDir(), "settings.json")];
}

/** All its settings, in that order. `pid` is its process, if one is running. */
export function settingsTexts(projectDir: string, pid?: number): string[] {
  const [managed = "", ...others] = settingsFiles(projectDir).map(settingsText);
  return [managed, pid === undefined ? "" : givenSettings(pid, projectDir), ...others];
}

export function isSandboxOn(projectDir: string, pid?: number): boolean {
  if (process.platform !== "linux") return false;
  const texts = settingsTexts(projectDir, pid);
  // Without socat it runs commands as they are, with a warning.
  const hasSocat = (): boolean => (process.env.PATH ?? "").split(":").some((dir) => existsSync(join(dir, "socat")));
  return settingIn(texts, "sandbox", "enabled") === true && hasSocat();
}

function givenSettings(pid: number, projectDir: string): string {
  try {
    const words = commandLineOf(pid).words.flatMap((word) => word.split(/(?<=^--settings)=/));
    const given = words.includes("--settings") ? (words[words.lastIndexOf("--settings") + 1] ?? "") : "{}";
    return given.trimStart().startsWith("{") ? given : settingsText(resolve(projectDir, given));
  } catch {
    return "";
  }
}
