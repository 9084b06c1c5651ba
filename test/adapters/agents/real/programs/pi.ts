import { join } from "node:path";
import type { Program } from "../programs.js";

export const pi: Program = {
  command: "pi",
  headless: (prompt, { bin }) => [join(bin, "pi"), "-p", prompt],
  prepare(box, modelUrl) {
    const mock = { baseUrl: `${modelUrl}/v1`, api: "openai-completions", apiKey: "dummy", models: [{ id: "mock" }] };
    box.write(".pi/agent/models.json", { providers: { mock } });
    box.write(".pi/agent/settings.json", { defaultProvider: "mock", defaultModel: "mock" });
    return { PI_OFFLINE: "1", PI_TELEMETRY: "0" };
  },
};
