import { join } from "node:path";
import { commandLineOf } from "../../../src/base/process.js";
import { homeDir } from "../../../src/base/state-dir.js";
import { settingsText } from "../hook/settings-text.js";

/** The policies that turn Gemini CLI's own prompts off, beside sayso's script. */
export const SHELL_POLICY = "gemini/sayso-shell.toml";
export const ACTIONS_POLICY = "gemini/sayso-actions.toml";
/** Every path to the policy for actions has this in it, that of release 0.2.0 too. */
const ACTIONS_POLICY_NAME = "sayso-actions";
export const SHELL_POLICY_NAME = "sayso-shell";

export function geminiDir(): string {
  return join(process.env.GEMINI_CLI_HOME || homeDir(), ".gemini");
}

/**
 * Whether the hook may be all that stands before an action. Gemini CLI does not tell a hook whether it would ask, so
 * this looks for sayso's policy in its command line and its settings. Where that cannot be told, the answer is yes.
 */
export function isOnlyGate(pid: number, projectDir: string, policyName = ACTIONS_POLICY_NAME): boolean {
  try {
    const commandLine = commandLineOf(pid).words.join(" ");
    if (!commandLine.includes("gemini")) return true;
    const settings = [geminiDir(), join(projectDir, ".gemini")].map((dir) => settingsText(join(dir, "settings.json")));
    return [commandLine, ...settings].some((text) => text.includes(policyName));
  } catch {
    return true;
  }
}
