import type { AgentProgram } from "../agent-program.js";
import { opencodeHook } from "./hook.js";

export const opencodeAgent: AgentProgram = {
  name: "opencode",
  dialect: opencodeHook,
  loadInstaller: async () => (await import("./install.js")).opencode,
  loadWays: async () => (await import("./ways.js")).opencodeWays,
};
