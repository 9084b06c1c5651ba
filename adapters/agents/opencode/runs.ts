import { basename } from "node:path";
import { maskText } from "../../../src/base/secrets.js";
import { beforeFirstOption, type RunStyle } from "../parking/run-style.js";

/** What a hook sees in place of a configuration that holds a secret. OpenCode would refuse to start with it. */
const WITHHELD = "withheld by sayso";

export const opencodeRuns: RunStyle = {
  program: "opencode",
  // --command must stay out, since a command can pick an agent that the resumed run would not have.
  options: {
    harmless: [
      "-c --continue",
      "-s --session VALUE",
      "--fork",
      "--format VALUE",
      "-f --file VALUES",
      "--title [VALUE]",
      "--dir VALUE",
      "--thinking",
      "--prompt VALUE",
      "--mini",
      "--port VALUE",
      "--hostname VALUE",
      "--print-logs",
      "--log-level VALUE",
    ],
    kept: ["-m --model VALUE", "--variant VALUE", "--yolo --dangerously-skip-permissions --auto"],
    restricting: ["--agent VALUE"],
  },
  // Its settings and its sessions are under the XDG directories.
  variables: /^(OPENCODE_|XDG_(CONFIG|DATA)_HOME$)/,
  fileVariables: ["OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"],
  isServer: (words) => ["serve", "web", "acp"].includes(words.find((word) => !word.startsWith("-")) ?? ""),
  isHeadless: ({ operands }) => operands[0] === "run",
  placeIn: (entry) =>
    basename(entry[0] ?? "") === "opencode" && entry[1] === "run" ? beforeFirstOption(entry) : undefined,
};

/**
 * The variables that the plugin gives its hook, which saves them for a resumed run. Those that are unset are blank, so
 * that the resumed run does not take them from the daemon.
 */
export function variablesToSave(env: NodeJS.ProcessEnv): Record<string, string> {
  const { OPENCODE_PERMISSION = "", OPENCODE_CONFIG = "", OPENCODE_CONFIG_CONTENT: content = "" } = env;
  const OPENCODE_CONFIG_CONTENT = maskText(content) === content ? content : WITHHELD;
  return { OPENCODE_PERMISSION, OPENCODE_CONFIG, OPENCODE_CONFIG_CONTENT, OPENCODE_PURE: "false" };
}

export const isConfigWithheld = (env: NodeJS.ProcessEnv): boolean => env.OPENCODE_CONFIG_CONTENT === WITHHELD;
