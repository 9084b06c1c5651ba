import { SECOND } from "../../../src/base/duration.js";
import { hookInstaller } from "../install/hook-installer.js";
import { claudeDir } from "./dialog.js";
import { claudeCodeHook } from "./hook.js";
import { SCREENED_TOOLS } from "./tools.js";

const DENY_LIST = ["permissions", "deny"];

/** Two leading slashes make a path absolute, and a rule for Edit covers every tool that writes. */
function denyRules(stateDir: string): string[] {
  return ["Read", "Edit"].map((tool) => `${tool}(/${stateDir.replace(/[*?[\]\\]/g, "\\$&")}/**)`);
}

export const claudeCode = hookInstaller({
  name: "claude-code",
  title: "Claude Code",
  dialect: claudeCodeHook,
  program: "claude",
  resumeArgs: () => ["-p", "{message}", "--resume", "{session}"],
  userDir: claudeDir,
  folder: ".claude",
  settingsName: "settings.json",
  event: "PreToolUse",
  promptEvent: "PermissionRequest",
  hasLiveDialog: true,
  reportEvents: ["UserPromptSubmit", "Stop", "StopFailure", "Notification", "Elicitation"],
  shellTool: "Bash",
  actionTools: SCREENED_TOOLS,
  timeoutUnitMs: SECOND,
  fields: { onFailure: "block" },

  protect(settings, { stateDir }) {
    settings.include(DENY_LIST, denyRules(stateDir));
    return [];
  },

  unprotect(settings, stateDir) {
    settings.exclude(DENY_LIST, denyRules(stateDir));
    return [];
  },

  notes: () => ["Restart any Claude Code session that is open. Runs with --bare or --safe-mode skip all hooks."],

  async obstacles(settings) {
    if (settings.get(["disableAllHooks"]) !== true) return [];
    const message = `Claude Code runs no hooks: disableAllHooks is set in ${settings.file}`;
    return [{ level: "problem", message, remedy: "remove that key" }];
  },
});
