import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../src/base/error.js";
import { homeDir } from "../../../src/base/state-dir.js";

/** The folder of the policy that turns Gemini CLI's own prompts for actions off. Every path to it has this name. */
export const ACTIONS_POLICY_FOLDER = "sayso-actions";

export function geminiDir(): string {
  return join(process.env.GEMINI_CLI_HOME || homeDir(), ".gemini");
}

/**
 * Whether the hook may be all that stands before an action. Gemini CLI does not tell a hook whether it would ask, so
 * this looks for sayso's policy in its command line and its settings. Where that cannot be told, the answer is yes.
 */
export function isOnlyGate(pid: number, projectDir: string): boolean {
  try {
    const commandLine = commandLineOf(pid);
    if (!commandLine.includes("gemini")) return true;
    const settings = [geminiDir(), join(projectDir, ".gemini")].map(settingsIn);
    return [commandLine, ...settings].some((text) => text.includes(ACTIONS_POLICY_FOLDER));
  } catch {
    return true;
  }
}

function commandLineOf(pid: number): string {
  if (process.platform === "linux") return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  return execFileSync("/bin/ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" });
}

function settingsIn(directory: string): string {
  try {
    return readFileSync(join(directory, "settings.json"), "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw error;
  }
}
