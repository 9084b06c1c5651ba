import type { AgentProgram } from "../agent-program.js";
import { copilotHook } from "./hook.js";

export const copilotAgent: AgentProgram = {
  name: "copilot",
  dialect: copilotHook,
  loadInstaller: async () => (await import("./install.js")).copilot,
  loadWays: async () => (await import("./ways.js")).copilotWays,
};
