import type { AgentProgram } from "../agent-program.js";
import { cursorHook } from "./hook.js";

export const cursorAgent: AgentProgram = {
  name: "cursor",
  dialect: cursorHook,
  loadInstaller: async () => (await import("./install.js")).cursor,
};
