import { join } from "node:path";
import type { Program } from "../programs.js";

export const copilot: Program = {
  command: "copilot",
  headless: (prompt, { bin }) => [join(bin, "copilot"), "-p", prompt, "--allow-all-tools"],
  prepare: (_box, modelUrl) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_MODEL: "mock",
  }),
};
