// Whether Gemini CLI will run a command that has been rewritten to run confined.
import { join } from "node:path";
import type { Wrapping } from "../hook/confinement.js";
import type { Payload } from "../hook/payload.js";
import { rewritten } from "../hook/rewrite.js";
import { settingIn, settingsText } from "../hook/settings-text.js";
import { findAgentProcess } from "../parking/agent-process.js";
import { readArguments } from "../parking/run-style.js";
import { geminiDir, SHELL_POLICY } from "./launch.js";
import { geminiRuns } from "./runs.js";

const WHOLE_SHELL = /(^|[,=])(run_shell_command|ShellTool)(,|$)/;
const PART_OF_SHELL = /^(run_shell_command|ShellTool)\(/;

export function wrappingOf(payload: Payload, pid: number): Wrapping {
  const settings = settingsOfProject(payload.cwd());
  return {
    ...checkSettings(settings),
    ...(allowsOnlySome(settings, pid) && {
      obstacle: "this headless run of Gemini CLI allows only some commands, and not sayso's wrapper; use sayso gemini",
    }),
    enforce(reply, handover) {
      const command = rewritten(handover);
      if (command === payload.required("tool_input.command")) return reply;
      const input = { ...(payload.value("tool_input") as object), command };
      return { ...reply, stdout: { ...reply.stdout, hookSpecificOutput: { tool_input: input } } };
    },
  };
}

/** The texts of its settings, with the one that wins first. */
export function settingsOfProject(projectDir: string): string[] {
  const system = process.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || "/etc/gemini-cli/settings.json";
  return [system, join(projectDir, ".gemini/settings.json"), join(geminiDir(), "settings.json")].map(settingsText);
}

export function checkSettings(settings: readonly string[]): Wrapping {
  // It sets SANDBOX when it runs in a container as a whole.
  if (process.env.SANDBOX || settingIn(settings, "security", "toolSandboxing") === true) return { hasOwnSandbox: true };
  const core = toolsIn(settings, "core");
  const isNarrow = core.some((tool) => PART_OF_SHELL.test(tool)) && !core.some((tool) => WHOLE_SHELL.test(tool));
  return isNarrow
    ? { obstacle: "tools.core in Gemini CLI's settings lists commands, and so refuses sayso's wrapper" }
    : {};
}

const toolsIn = (settings: readonly string[], list: string): string[] =>
  [settingIn(settings, "tools", list) ?? []].flat().map(String);

/** In a terminal, sayso's policy file allows the wrapper. Headless, that would give a shell to a run that has none. */
function allowsOnlySome(settings: readonly string[], pid: number): boolean {
  try {
    const agent = findAgentProcess(pid, geminiRuns.program);
    if (!agent?.name?.startsWith(geminiRuns.program)) return false;
    const words = [...agent.words, ...toolsIn(settings, "allowed")];
    const opensShell = (word: string): boolean =>
      word.endsWith(SHELL_POLICY) || WHOLE_SHELL.test(word) || /^(-y|--yolo|(--approval-mode=)?yolo)$/.test(word);
    return !words.some(opensShell) && geminiRuns.isHeadless(readArguments(agent, geminiRuns.options), agent.pid);
  } catch {
    return false;
  }
}
