import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { homeDir } from "../../../src/base/state-dir.js";
import { ownerOf } from "../parking/agent-process.js";
import { beforeFirstOption, type RunStyle, readsNoTerminal } from "../parking/run-style.js";

export const copilotDir = (): string => process.env.COPILOT_HOME || join(homeDir(), ".copilot");

export const copilotRuns: RunStyle = {
  program: "copilot",
  options: {
    harmless: [
      ...["-p --prompt VALUE", "-i --interactive VALUE", "-r --resume [VALUE]", "--continue", "--session-id VALUE"],
      ...["-n --name VALUE", "--attachment VALUE", "-s --silent", "--output-format VALUE", "--stream VALUE"],
      ...["--log-dir VALUE", "--log-level VALUE", "--usage-output-file VALUE", "--share [VALUE]", "--share-gist"],
      ...["--banner", "--no-color", "--plain-diff", "--screen-reader", "--mouse [VALUE]", "--no-mouse"],
      // The resumed run starts in the directory that this names.
      "-C VALUE",
    ],
    kept: [
      ...["--model VALUE", "--effort --reasoning-effort VALUE", "--context VALUE", "--auto-tier VALUE"],
      ...["--yolo --allow-all", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "--add-dir PATH"],
      ...["--allow-tool VALUES", "--allow-url VALUES", "--enable-mcp-server VALUE", "--enable-memory"],
      ...["--autopilot", "--experimental", "--allow-all-mcp-server-instructions", "--enable-all-github-mcp-tools"],
    ],
    restricting: [
      ...["--deny-tool VALUES", "--deny-url VALUES", "--available-tools VALUES", "--excluded-tools VALUES"],
      ...["--disable-mcp-server VALUE", "--disable-builtin-mcps", "--additional-mcp-config VALUE"],
      ...["--add-github-mcp-tool VALUE", "--add-github-mcp-toolset VALUE", "--plugin-dir PATH", "--agent VALUE"],
      ...["--mode VALUE", "--plan", "--sandbox", "--disallow-temp-dir", "--secret-env-vars VALUES"],
      ...["--max-autopilot-continues VALUE", "--max-ai-credits VALUE", "--disable-client-telemetry"],
      ...["--no-ask-user", "--no-auto-update", "--no-custom-instructions", "--no-experimental", "--no-bash-env"],
      ...["--no-remote", "--no-remote-export"],
    ],
  },
  variables: /^(COPILOT_(HOME|MODEL|OFFLINE|ALLOW_ALL|ASSISTED_APPROVAL|AUTO_UPDATE)$|GITHUB_COPILOT_PROMPT_MODE_)/,
  isServer: (words) => words.some((word) => ["--acp", "--server", "--headless"].includes(word)),
  // The options that start a server are in no list above, and a server reads no terminal either.
  isHeadless: ({ options, unknown }, pid) =>
    options.some(({ name }) => name === "--prompt") || (!unknown && readsNoTerminal(pid)),
  home: copilotDir,
  placeIn: (entry) => (basename(entry[0] ?? "") === "copilot" ? beforeFirstOption(entry) : undefined),
};

/** The variables that say which model it calls, and as whom. */
const MODEL_VARIABLE = /^(COPILOT_(?:OFFLINE|PROVIDER_\w+|GITHUB_TOKEN)|GH_TOKEN|GITHUB_TOKEN)=(.*)$/s;

/**
 * Copilot CLI hides these from a hook, but a run that was offline must be resumed so. Under a hub, it is the hook that
 * starts the process which will resume the run, so that process has no other source for the provider and its key.
 */
export function inheritModelVariables(pid: number): void {
  const agent = ownerOf(pid, copilotRuns.program);
  if (!agent?.name?.startsWith(copilotRuns.program)) return;
  for (const entry of readFileSync(`/proc/${agent.pid}/environ`, "utf8").split("\0")) {
    const [, name, value] = MODEL_VARIABLE.exec(entry) ?? [];
    if (name) process.env[name] ??= value;
  }
}
