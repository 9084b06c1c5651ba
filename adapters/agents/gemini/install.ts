import { basename, dirname, join } from "node:path";
import { quoteWords } from "../../../src/base/quote.js";
import { Draft } from "../install/draft.js";
import { hookInstaller } from "../install/hook-installer.js";
import { geminiHook } from "./hook.js";
import { ACTIONS_POLICY_FOLDER, geminiDir } from "./launch.js";
import { HOOKED_TOOLS, PROMPTING_TOOLS } from "./tools.js";

const HOOK_NAME = "sayso";

/** Gemini CLI reads no policies from a project. */
const statePolicyFile = (): string => join(geminiDir(), "policies", "sayso.toml");
/** Outside the folder that is always read, or the shell would be open wherever the hook does not run. */
const shellPolicyFile = (): string => join(geminiDir(), "sayso-shell.toml");
const actionsPolicyFile = (): string => join(geminiDir(), ACTIONS_POLICY_FOLDER, "policy.toml");

/** The option replaces the usual folder, so that is named too. */
function policyFlags(actions: boolean): string[] {
  const policies = [dirname(statePolicyFile()), shellPolicyFile(), ...(actions ? [dirname(actionsPolicyFile())] : [])];
  return policies.flatMap((policy) => ["--policy", policy]);
}

/** `--allowed-tools` would refuse every redirect, allowed or not. The lowest priority lets the user's own rules win. */
const SHELL_POLICY = `# Written by \`sayso install gemini\`: given with --policy, it leaves the shell to sayso's hook.
[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
allowCommandSubstitution = true
priority = 0
`;

/** Plan mode is left out of the first two rules, so that it still changes nothing. */
const ACTIONS_POLICY = `# Written by \`sayso install gemini\`: given with --policy, it leaves these tools to sayso's hook.
# The hook knows this policy by the name of its folder. Through a copy or a link, the tools would run unasked.
[[rule]]
toolName = ${JSON.stringify(PROMPTING_TOOLS)}
decision = "allow"
modes = ["default", "autoEdit"]
priority = 0

[[rule]]
toolName = "*"
mcpName = "*"
decision = "allow"
modes = ["default", "autoEdit"]
priority = 0

[[rule]]
toolName = "exit_plan_mode"
decision = "allow"
modes = ["plan"]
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
  // The entry serves every project, and where no hook answers for actions their policy would let them all through.
  resumeArgs: (actionsEverywhere) => [...policyFlags(actionsEverywhere), "--resume", "{session}", "-p", "{message}"],
  userDir: geminiDir,
  folder: ".gemini",
  settingsName: "settings.json",
  event: "BeforeTool",
  reportEvents: ["BeforeAgent", "AfterAgent", "Notification"],
  shellTool: "run_shell_command",
  actionTools: HOOKED_TOOLS,
  timeoutUnitMs: 1,
  fields: { name: HOOK_NAME },

  protect(_settings, { stateDir, shellOnly, projectDir }) {
    const drafts = [Draft.of(statePolicyFile(), policyFor(stateDir)), Draft.of(shellPolicyFile(), SHELL_POLICY)];
    // Another project may still need the policy for actions.
    if (shellOnly && projectDir) return drafts;
    return [...drafts, Draft.of(actionsPolicyFile(), shellOnly ? undefined : ACTIONS_POLICY)];
  },

  unprotect(_settings, _stateDir, userWide) {
    const files = [statePolicyFile(), shellPolicyFile(), actionsPolicyFile()];
    return userWide ? files.map((file) => Draft.of(file, undefined)) : [];
  },

  notes: ({ shellOnly }) => [
    "Gemini CLI runs hooks only in folders that you have trusted.",
    `Its own approval follows sayso's: a terminal asks again, and a headless run has no shell. To leave the asking to sayso, start it in a trusted folder with: gemini ${quoteWords(policyFlags(!shellOnly))}`,
  ],

  async obstacles(settings) {
    const off =
      settings.get(["hooksConfig", "enabled"]) === false ||
      settings.list(["hooksConfig", "disabled"]).includes(HOOK_NAME);
    const message = `Gemini CLI skips the hook: hooksConfig in ${settings.file} turns it off`;
    return off ? [{ level: "problem", message, remedy: "remove that setting" }] : [];
  },
});
