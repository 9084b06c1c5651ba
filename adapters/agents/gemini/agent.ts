import type { AgentProgram } from "../agent-program.js";
import { geminiHook } from "./hook.js";

export const geminiAgent: AgentProgram = {
  name: "gemini",
  dialect: geminiHook,
  loadInstaller: async () => (await import("./install.js")).gemini,
  loadWays: async () => (await import("./ways.js")).geminiWays,
};
