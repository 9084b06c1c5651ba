import type { AgentProgram } from "../agent-program.js";
import { toolAction } from "../hook/actions.js";
import { beforeFirstOption } from "../parking/run-style.js";
import { pluginDialect } from "../plugins/dialect.js";

export const opencodeAgent: AgentProgram = {
  name: "opencode",
  dialect: pluginDialect({
    runs: {
      program: "opencode",
      options: { harmless: ["-s --session VALUE"], kept: [], restricting: [] },
      variables: /^OPENCODE_/,
      isHeadless: ({ operands }) => operands[0] === "run",
      placeIn: beforeFirstOption,
    },
    shell: "bash",
    requestFor: (payload) => ({ ...payload.origin(), action: toolAction(payload) }),
  }),
  loadInstaller: async () => (await import("./install.js")).opencode,
};
