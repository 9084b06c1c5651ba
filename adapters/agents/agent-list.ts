import type { CourierPrograms, ProgramWays } from "../../src/sessions/courier/parts.js";
import type { AgentProgram } from "./agent-program.js";
import { claudeCodeAgent } from "./claude-code/agent.js";
import { codexAgent } from "./codex/agent.js";
import { copilotAgent } from "./copilot/agent.js";
import { cursorAgent } from "./cursor/agent.js";
import { geminiAgent } from "./gemini/agent.js";
import type { Installer } from "./install/installer.js";
import { openclawAgent } from "./openclaw/agent.js";
import { opencodeAgent } from "./opencode/agent.js";
import { piAgent } from "./pi/agent.js";

const AGENTS: readonly AgentProgram[] = [
  claudeCodeAgent,
  codexAgent,
  geminiAgent,
  copilotAgent,
  cursorAgent,
  opencodeAgent,
  piAgent,
  openclawAgent,
];

export const AGENT_NAMES = AGENTS.map(({ name }) => name);
export const HOOKED_AGENT_NAMES = AGENTS.filter(({ dialect }) => dialect).map(({ name }) => name);

export function findAgent(name: string): AgentProgram | undefined {
  return AGENTS.find((agent) => agent.name === name);
}

export function loadInstallers(): Promise<Installer[]> {
  return Promise.all(AGENTS.map((agent) => agent.loadInstaller()));
}

export async function loadCourierPrograms(): Promise<CourierPrograms> {
  const programs = new Map<string, ProgramWays>();
  for (const { name, loadWays } of AGENTS) if (loadWays) programs.set(name, await loadWays());
  return programs;
}
