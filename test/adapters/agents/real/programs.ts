// How to run each real agent offline: a scratch home, a dummy key, no telemetry, no updates, a model on loopback.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { listHooks } from "../../../../adapters/agents/codex/trust.js";
import { SAYSO, type Scratch } from "../scratch.js";
import type { PINNED } from "./pinned.js";
import { copilot } from "./programs/copilot.js";
import { opencode } from "./programs/opencode.js";
import { pi } from "./programs/pi.js";

export interface Program {
  command: keyof typeof PINNED;
  /** The command for a headless run with the shell allowed, so that only the hook stands in a command's way. */
  headless(prompt: string, box: Scratch): string[];
  /** Writes its settings and returns its environment. */
  prepare(box: Scratch, modelUrl: string): Record<string, string>;
  /** What a user does by hand after `sayso install`. */
  finishInstall?(box: Scratch): Promise<void>;
}

const claude: Program = {
  command: "claude",
  headless: (prompt, { bin }) => [
    join(bin, "claude"),
    "-p",
    prompt,
    "--permission-mode",
    "manual",
    "--allowedTools",
    "Bash",
  ],
  prepare(box, modelUrl) {
    box.write(".claude.json", {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ["dummy"] },
      projects: { [box.project]: { hasTrustDialogAccepted: true } },
    });
    return {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_TMPDIR: box.root,
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
    };
  },
};

const codex: Program = {
  command: "codex",
  headless: (prompt, { bin }) => [join(bin, "codex"), "exec", "--skip-git-repo-check", prompt],
  prepare(box, modelUrl) {
    box.write(
      ".codex/config.toml",
      `model = "mock-model"
model_provider = "mock"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "${modelUrl}/v1", wire_api = "responses", env_key = "MOCK_KEY" }
projects."${box.project}".trust_level = "trusted"
`,
    );
    return { MOCK_KEY: "dummy" };
  },
  async finishInstall(box) {
    for (const { key, currentHash } of await listHooks(join(box.bin, "codex"), box.project, box.env)) {
      appendFileSync(
        join(box.home, ".codex/config.toml"),
        `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
      );
    }
  },
};

const gemini: Program = {
  command: "gemini",
  headless: (prompt) => [...SAYSO, "gemini", "-p", prompt],
  prepare(box, modelUrl) {
    box.write(".gemini/settings.json", {
      model: { name: "gemini-2.5-flash" },
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    });
    return {
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_API_KEY: "dummy",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
  },
};

export const PROGRAMS = { "claude-code": claude, codex, gemini, copilot, opencode, pi };
export type RealAgent = keyof typeof PROGRAMS;
