import { join } from "node:path";
import { SECOND } from "../../../src/base/duration.js";
import { settingsText } from "../hook/settings-text.js";
import { flatHooks } from "../install/hook-formats.js";
import { hookInstaller } from "../install/hook-installer.js";
import type { Trouble } from "../install/installer.js";
import { deny } from "./answers.js";
import { copilotHook } from "./hook.js";
import { isSandboxOn, settingsFiles } from "./permissions.js";
import { REPORT_EVENTS, whyNotLoaded } from "./proof.js";
import { copilotDir } from "./runs.js";

const UNTRUSTED = "Copilot CLI loads a project's hooks only once you have trusted the folder";

export const copilot = hookInstaller({
  name: "copilot",
  title: "Copilot CLI",
  dialect: copilotHook,
  program: "copilot",
  resumeCommands: (program) => [[program, "--resume", "{session}", "-p", "{message}"]],
  userDir: copilotDir,
  folder: ".github",
  settingsName: "hooks/sayso.json",
  format: flatHooks({ lineKey: "bash", timeoutKey: "timeoutSec" }),
  ownFile: { version: 1 },
  event: "PreToolUse",
  secondEvent: { name: "PermissionRequest", shellMatcher: "Bash" },
  reportEvents: REPORT_EVENTS,
  afterEvents: ["PostToolUse", "PostToolUseFailure"],
  // An MCP tool is named SERVER-TOOL.
  editTools: "Edit|Write|apply_patch|.+-.+",
  shellTools: ["Bash", "PowerShell", "write_bash"],
  timeoutUnitMs: SECOND,
  fields: {},
  deny,
  whyNotLoaded,

  wrapping: (_settings, { projectDir }) => ({
    hasOwnSandbox: isSandboxOn({ words: [], settings: settingsFiles(projectDir).map(settingsText) }),
  }),

  notes: ({ projectDir }) => [
    "Restart any Copilot CLI session that is open. It skips a hook file that it cannot read without a word, which sayso doctor finds.",
    ...(projectDir ? [`${UNTRUSTED}.`] : []),
    "If it has asked through Claude Code's hook so far, the rules and grants for claude-code no longer apply to it. Copy those that you want to the agent copilot.",
  ],

  async obstacles(_settings, projectDir, target) {
    const project = target.projectDir;
    // It takes this key from a project's settings for Claude Code too, and then skips the user's hooks as well.
    const claudes = project
      ? ["settings.json", "settings.local.json"].map((name) => join(project, ".claude", name))
      : [];
    const switches = [...settingsFiles(project), ...claudes].flatMap(switchesIn);
    return projectDir && !isTrusted(projectDir)
      ? [...switches, { level: "problem", message: UNTRUSTED, remedy: "start copilot here, and trust it for good" }]
      : switches;
  },
});

function switchesIn(file: string): Trouble[] {
  const text = settingsText(file);
  if (/"disableAllHooks"\s*:\s*true/.test(text)) {
    const message = `Copilot CLI runs no hooks: disableAllHooks is set in ${file}`;
    return [{ level: "problem", message, remedy: "remove that key" }];
  }
  if (!/"disabledHooks"\s*:\s*\[\s*"/.test(text)) return [];
  const message = `Copilot CLI skips the hooks under disabledHooks in ${file}, and sayso cannot tell whether its own are there`;
  return [{ level: "warning", message, remedy: "see that /env in Copilot CLI lists sayso.json, or remove that key" }];
}

/** Trust in a folder covers those below it. */
function isTrusted(projectDir: string): boolean {
  const lists = settingsFiles(undefined).map(
    (file) => /"trustedFolders"\s*:\s*\[([^\]]*)\]/.exec(settingsText(file))?.[1],
  );
  const folders = (lists.join().match(/"(?:[^"\\]|\\.)*"/g) ?? []).map((quoted) => String(JSON.parse(quoted)));
  return folders.some((folder) => join(projectDir, "/").startsWith(join(folder, "/")));
}
