import { claudeCodeHook } from "./claude-code/hook.js";
import { codexHook } from "./codex/hook.js";
import { geminiHook } from "./gemini/hook.js";
import type { HookDialect } from "./hook/dialect.js";
import type { Installer } from "./install/installer.js";

/** All that the hook and the CLI know of one agent program. */
export interface AgentProgram {
  /** As `sayso install` and `sayso hook` take it. */
  name: string;
  /** Absent for an agent that does not call `sayso hook`. */
  dialect?: HookDialect;
  /** It must come from a file named install.ts, which the build leaves out of the hook's bundle. */
  loadInstaller(): Promise<Installer>;
}

const AGENTS: readonly AgentProgram[] = [
  {
    name: "claude-code",
    dialect: claudeCodeHook,
    loadInstaller: async () => (await import("./claude-code/install.js")).claudeCode,
  },
  { name: "codex", dialect: codexHook, loadInstaller: async () => (await import("./codex/install.js")).codex },
  { name: "gemini", dialect: geminiHook, loadInstaller: async () => (await import("./gemini/install.js")).gemini },
  { name: "openclaw", loadInstaller: async () => (await import("./openclaw/install.js")).openclaw },
];

export const AGENT_NAMES = AGENTS.map(({ name }) => name);
export const HOOKED_AGENT_NAMES = AGENTS.filter(({ dialect }) => dialect).map(({ name }) => name);

export function findAgent(name: string): AgentProgram | undefined {
  return AGENTS.find((agent) => agent.name === name);
}

export function loadInstallers(): Promise<Installer[]> {
  return Promise.all(AGENTS.map((agent) => agent.loadInstaller()));
}
