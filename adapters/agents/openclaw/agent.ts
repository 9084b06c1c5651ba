import type { AgentProgram } from "../agent-program.js";

export const openclawAgent: AgentProgram = {
  name: "openclaw",
  loadInstaller: async () => (await import("./install.js")).openclaw,
};
