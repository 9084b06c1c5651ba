import { realpathSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../../../src/base/duration.js";
import { homeDir } from "../../../src/base/state-dir.js";
import { settingsText } from "../hook/settings-text.js";
import { findProgram } from "../install/find-program.js";
import { readHookCommand } from "../install/hook-command.js";
import { hookInstaller } from "../install/hook-installer.js";
import { codexHook, SCREENED_TOOLS } from "./hook.js";
import { codexDir } from "./runs.js";
import { listHooks } from "./trust.js";

const TRUST = "start codex, type /hooks and trust each sayso hook";

/** What is lost with the hook that Codex lists under this key, which names its event. */
function lossOf(key: string | undefined): string {
  const isGate = key === undefined || key.includes(":pre_tool_use:");
  if (key?.includes(":post_tool_use:")) return "sayso undo tells a command's changes from yours only by the turn";
  return isGate ? "commands run without asking" : "some of its prompts or turns reach no chat";
}

export const codex = hookInstaller({
  name: "codex",
  title: "Codex",
  dialect: codexHook,
  program: "codex",
  resumeCommands: (program) => [[program, "exec", "resume", "--skip-git-repo-check", "{session}", "{message}"]],
  userDir: codexDir,
  folder: ".codex",
  settingsName: "hooks.json",
  event: "PreToolUse",
  promptEvent: "PermissionRequest",
  reportEvents: ["UserPromptSubmit", "Stop", "SessionEnd"],
  afterEvents: ["PostToolUse"],
  editTools: "apply_patch|mcp__.*",
  shellTools: ["Bash"],
  actionTools: SCREENED_TOOLS,
  timeoutUnitMs: SECOND,
  fields: { onFailure: "block" },

  wrapping(_settings, { projectDir }) {
    const folders = [...(projectDir ? [join(projectDir, ".codex")] : []), codexDir()];
    // What comes before the first table holds for every profile.
    const tops = folders.map((folder) => settingsText(join(folder, "config.toml")).split(/^\s*\[/m)[0]);
    const [, mode] = /^\s*sandbox_mode\s*=\s*["']([\w-]+)/m.exec(tops.join("\n")) ?? [];
    return { hasOwnSandbox: mode !== "danger-full-access" };
  },

  notes: () => [
    `Now ${TRUST}. Until then, and after any change to one, Codex skips it without a word.`,
    "Codex's sandbox still applies to what you approve. Keep sayso's state directory out of its writable roots.",
  ],

  async obstacles(settings, projectDir) {
    const program = findProgram("codex");
    const listed = program ? await listHooks(program, projectDir ?? homeDir()).catch(() => undefined) : undefined;
    if (!listed) {
      const cause = program ? "did not list its hooks" : "is not on PATH";
      return [{ level: "warning", message: `cannot tell whether the hook is trusted: codex ${cause}`, remedy: TRUST }];
    }
    const all = listed.filter(
      (hook) =>
        readHookCommand("codex", hook.command ?? "") && realpathSync(hook.sourcePath) === realpathSync(settings.file),
    );
    const ours = all.find((hook) => !hook.enabled || !["trusted", "managed"].includes(hook.trustStatus));
    if (all.length > 0 && !ours) return [];
    const state = ours ? (ours.enabled ? "not trusted" : "turned off") : "not loaded";
    const message = `Codex's hook in ${settings.file} is ${state}, so ${lossOf(ours?.key)}`;
    return [{ level: "problem", message, remedy: !ours && projectDir ? `trust this project, then ${TRUST}` : TRUST }];
  },
});
