import { basename } from "node:path";
import { beforeFirstOption, type RunStyle, readsNoTerminal } from "../parking/run-style.js";

export const piRuns: RunStyle = {
  program: "pi",
  // --no-session must stay out, since it leaves nothing to resume.
  options: {
    harmless: [
      "-p --print [VALUE]",
      "--mode VALUE",
      "-c --continue",
      "-r --resume",
      "--session VALUE",
      "--fork VALUE",
      "--api-key VALUE",
      "--models VALUE",
      "--theme VALUE",
      "--no-themes",
      "--verbose",
    ],
    kept: ["--provider VALUE", "--model VALUE", "--thinking VALUE", "--skill PATH", "--prompt-template PATH"],
    restricting: [
      "-t --tools VALUE",
      "-nt --no-tools",
      "-nbt --no-builtin-tools",
      "-e --extension PATH",
      "-ne --no-extensions",
      "-ns --no-skills",
      "-np --no-prompt-templates",
      "-nc --no-context-files",
      "--system-prompt VALUE",
      "--append-system-prompt VALUE",
      "--session-dir PATH",
      "--offline",
    ],
  },
  variables: /^PI_(CODING_AGENT_DIR|PACKAGE_DIR|OFFLINE|TELEMETRY)$/,
  // At SIGINT it leaves its command running.
  endingSignal: "SIGTERM",
  isServer: (words) => words.some((word, index) => word === "--mode" && words[index + 1] === "rpc"),

  isHeadless({ options }, pid) {
    const mode = options.findLast(({ name }) => name === "--mode")?.values[0];
    if (mode === "rpc") return false;
    return mode === "json" || options.some(({ name }) => name === "--print") || readsNoTerminal(pid);
  },

  placeIn: (entry) => (basename(entry[0] ?? "") === "pi" ? beforeFirstOption(entry) : undefined),
};
