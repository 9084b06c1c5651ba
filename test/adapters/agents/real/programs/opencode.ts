import { join } from "node:path";
import type { Program } from "../programs.js";

export const opencode: Program = {
  command: "opencode",
  headless: (prompt, { bin }) => [join(bin, "opencode"), "run", prompt],
  prepare(box, modelUrl) {
    const options = { baseURL: `${modelUrl}/v1`, apiKey: "dummy" };
    const mock = { npm: "@ai-sdk/openai-compatible", options, models: { mock: {} } };
    // It would add this to a file that lacks it.
    const $schema = "https://opencode.ai/config.json";
    box.write(".config/opencode/opencode.json", { $schema, model: "mock/mock", provider: { mock }, autoupdate: false });
    return {
      // Before it loads a plugin, it waits for npm to fetch a package.
      npm_config_offline: "true",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    };
  },
};
