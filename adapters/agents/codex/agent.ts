import type { AgentProgram } from "../agent-program.js";
import { codexHook } from "./hook.js";

export const codexAgent: AgentProgram = {
  name: "codex",
  dialect: codexHook,
  loadInstaller: async () => (await import("./install.js")).codex,
  loadWays: async () => (await import("./ways.js")).codexWays,
};
