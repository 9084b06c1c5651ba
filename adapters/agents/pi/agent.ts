import type { AgentProgram } from "../agent-program.js";
import { pluginDialect } from "../plugins/dialect.js";
import { piRuns } from "./runs.js";
import { requestFor } from "./tools.js";

export const piAgent: AgentProgram = {
  name: "pi",
  dialect: pluginDialect({ runs: piRuns, shell: "bash", requestFor }),
  loadInstaller: async () => (await import("./install.js")).pi,
  loadWays: async () => (await import("./ways.js")).piWays,
};
