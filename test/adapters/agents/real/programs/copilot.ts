import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Program } from "../programs.js";

/** It unpacks 235 MB of itself at its first start, which all the tests can share. */
export const COPILOT_PKG_CACHE_HOME = fileURLToPath(new URL("../../../../../.cache/copilot", import.meta.url));

export const copilot: Program = {
  command: "copilot",
  headless: (prompt, { bin }) => [join(bin, "copilot"), "-p", prompt, "--allow-all-tools"],
  prepare(box, modelUrl) {
    box.write(".copilot/config.json", { trustedFolders: [box.project] });
    return {
      COPILOT_PKG_CACHE_HOME,
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      COPILOT_MODEL: "mock",
    };
  },
};
