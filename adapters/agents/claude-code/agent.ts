import type { AgentProgram } from "../agent-program.js";
import { claudeCodeHook } from "./hook.js";

export const claudeCodeAgent: AgentProgram = {
  name: "claude-code",
  dialect: claudeCodeHook,
  loadInstaller: async () => (await import("./install.js")).claudeCode,
  loadWays: async () => (await import("./ways.js")).claudeWays,
};
