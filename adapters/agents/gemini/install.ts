import { basename, dirname, join } from "node:path";
import { quoteWords } from "../../../src/base/quote.js";
import { homeDir } from "../../../src/base/state-dir.js";
import { Draft } from "../install/draft.js";
import { hookInstaller } from "../install/hook-installer.js";
import { geminiHook } from "./hook.js";

const HOOK_NAME = "sayso";

const userDir = (): string => join(process.env.GEMINI_CLI_HOME || homeDir(), ".gemini");
/** Gemini CLI reads no policies from a project. */
const statePolicyFile = (): string => join(userDir(), "policies", "sayso.toml");
/** Outside the folder that is always read, or the shell would be open wherever the hook does not run. */
const shellPolicyFile = (): string => join(userDir(), "sayso-shell.toml");
/** The option replaces the usual folder, so that is named too. */
const shellFlags = (): string[] => ["--policy", dirname(statePolicyFile()), "--policy", shellPolicyFile()];

/** `--allowed-tools` would refuse every redirect, allowed or not. The lowest priority lets the user's own rules win. */
const SHELL_POLICY = `# Written by \`sayso install gemini\`: given with --policy, it leaves the shell to sayso's hook.
[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
allowCommandSubstitution = true
priority = 0
`;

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
  resumeArgs: () => [...shellFlags(), "--resume", "{session}", "-p", "{message}"],
  userDir,
  folder: ".gemini",
  settingsName: "settings.json",
  event: "BeforeTool",
  shellTool: "run_shell_command",
  timeoutUnitMs: 1,
  fields: { name: HOOK_NAME },

  protect(_settings, stateDir) {
    return [Draft.of(statePolicyFile(), policyFor(stateDir)), Draft.of(shellPolicyFile(), SHELL_POLICY)];
  },

  unprotect(_settings, _stateDir, userWide) {
    return userWide ? [statePolicyFile(), shellPolicyFile()].map((file) => Draft.of(file, undefined)) : [];
  },

  notes: () => [
    "Gemini CLI runs hooks only in folders that you have trusted.",
    `Its own approval follows sayso's: a terminal asks again, and a headless run has no shell. To leave the shell to sayso, start it in a trusted folder with: gemini ${quoteWords(shellFlags())}`,
  ],

  async obstacles(settings) {
    const off =
      settings.get(["hooksConfig", "enabled"]) === false ||
      settings.list(["hooksConfig", "disabled"]).includes(HOOK_NAME);
    const message = `Gemini CLI skips the hook: hooksConfig in ${settings.file} turns it off`;
    return off ? [{ level: "problem", message, remedy: "remove that setting" }] : [];
  },
});
