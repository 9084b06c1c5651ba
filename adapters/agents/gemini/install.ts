import { basename, join } from "node:path";
import { homeDir } from "../../../src/client/state-dir.js";
import { Draft } from "../install/draft.js";
import { hookInstaller } from "../install/hook-installer.js";
import { geminiHook } from "./hook.js";

const HOOK_NAME = "sayso";

const userDir = (): string => join(process.env.GEMINI_CLI_HOME || homeDir(), ".gemini");
/** Gemini CLI reads no policies from a project. */
const policyDraft = (): Draft => new Draft(join(userDir(), "policies", "sayso.toml"));

/** Rules see a tool's arguments as JSON, with paths as the model wrote them. */
function policyFor(stateDir: string): string {
  const literal = (text: string): string =>
    JSON.stringify(text)
      .slice(1, -1)
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // A hidden name is matched in relative paths too. An ordinary one could be some project's own folder.
  // Gemini CLI drops a rule that has `?` after a group with `*` in it, hence the empty alternative.
  const name = basename(stateDir);
  const directory = name.startsWith(".") ? `(?:[^"]*/|)${literal(name)}` : literal(stateDir);
  return [
    "# Written by `sayso install gemini`: keeps the file tools out of sayso's state directory.",
    "[[rule]]",
    'toolName = ["read_file", "write_file", "replace", "list_directory", "glob", "grep_search"]',
    `argsPattern = ${JSON.stringify(`"(?:file_path|dir_path)":"${directory}["/]`)}`,
    'decision = "deny"',
    "priority = 999",
    "",
  ].join("\n");
}

export const gemini = hookInstaller({
  name: "gemini",
  title: "Gemini CLI",
  dialect: geminiHook,
  program: "gemini",
  // A headless run has no shell unless it is allowed by name.
  resumeArgs: ["--allowed-tools", "run_shell_command", "--resume", "{session}", "-p", "{message}"],
  userDir,
  folder: ".gemini",
  settingsName: "settings.json",
  event: "BeforeTool",
  shellTool: "run_shell_command",
  timeoutUnitMs: 1,
  fields: { name: HOOK_NAME },

  protect(_settings, stateDir) {
    const policy = policyDraft();
    policy.text = policyFor(stateDir);
    return [policy];
  },

  unprotect(_settings, _stateDir, userWide) {
    const policy = policyDraft();
    if (userWide) policy.text = undefined;
    return [policy];
  },

  notes: () => [
    "Start gemini with --allowed-tools run_shell_command. Without it, a headless run has no shell, and a terminal asks again after sayso.",
    "Gemini CLI runs hooks only in folders that you have trusted.",
  ],

  async obstacles(settings) {
    const off =
      settings.get(["hooksConfig", "enabled"]) === false ||
      settings.list(["hooksConfig", "disabled"]).includes(HOOK_NAME);
    const message = `Gemini CLI skips the hook: hooksConfig in ${settings.file} turns it off`;
    return off ? [{ level: "problem", message, remedy: "remove that setting" }] : [];
  },
});
