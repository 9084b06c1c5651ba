// Whether Gemini CLI will run a command that has been rewritten to run confined.
import { join } from "node:path";
import type { Wrapping, WrappingLimits } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { rewritten } from "../hook/rewrite.js";
import { settingIn, settingsText } from "../hook/settings-text.js";
import { type AgentProcess, ownerOf } from "../parking/agent-process.js";
import { readArguments } from "../parking/run-style.js";
import { geminiDir, SHELL_POLICY } from "./launch.js";
import { geminiRuns } from "./runs.js";

const WHOLE_SHELL = /(^|[,=])(run_shell_command|ShellTool)(,|$)/;
const PART_OF_SHELL = /(^|[,=])(run_shell_command|ShellTool)\(/;

export function wrappingOf(payload: Payload, pid: number): Wrapping {
  const settings = settingsOfProject(payload.cwd());
  const agent = ownerOf(pid, geminiRuns.program);
  const isHeldBack = agent?.name?.startsWith(geminiRuns.program) && lacksShell(settings, agent);
  return {
    ...(isHeldBack && { obstacle: "this headless run of Gemini CLI would refuse sayso's wrapper; use sayso gemini" }),
    ...checkSettings(settings, agent?.words),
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

/** `words` are those of its command line. */
export function checkSettings(settings: readonly string[], words: readonly string[] = []): WrappingLimits {
  // It sets SANDBOX when it runs in a container as a whole.
  if (process.env.SANDBOX || settingIn(settings, "security", "toolSandboxing") === true) return { hasOwnSandbox: true };
  // With either list, it refuses every command that is not listed.
  const isNarrow = [toolsIn(settings, "core"), [...toolsIn(settings, "allowed"), ...words]].some(
    (list) => list.some((tool) => PART_OF_SHELL.test(tool)) && !list.some((tool) => WHOLE_SHELL.test(tool)),
  );
  const lists = "tools.core, tools.allowed or --allowed-tools";
  return isNarrow ? { obstacle: `Gemini CLI runs only the commands in ${lists}, and not sayso's wrapper` } : {};
}

const toolsIn = (settings: readonly string[], list: string): string[] =>
  [settingIn(settings, "tools", list) ?? []].flat().map(String);

/** In a terminal, sayso's policy file allows the wrapper. Headless, that would give a shell to a run that has none. */
function lacksShell(settings: readonly string[], agent: AgentProcess): boolean {
  const opensShell = (word: string): boolean =>
    word.endsWith(SHELL_POLICY) || WHOLE_SHELL.test(word) || /^(-y|--yolo|(--approval-mode=)?yolo)$/.test(word);
  if ([...agent.words, ...toolsIn(settings, "allowed")].some(opensShell)) return false;
  return geminiRuns.isHeadless(readArguments(agent, geminiRuns.options), agent.pid);
}
