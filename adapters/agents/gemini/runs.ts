import { basename, join } from "node:path";
import { beforeFirstOption, type RunStyle, readsNoTerminal } from "../parking/run-style.js";
import { geminiDir, SHELL_POLICY } from "./launch.js";

export const geminiRuns: RunStyle = {
  program: "gemini",
  // `sayso gemini` takes only these too. So --acp, --prompt-interactive and --worktree, which leaves a project's hook
  // behind, must stay out.
  options: {
    harmless: [
      "-p --prompt VALUE",
      "-r --resume [VALUE]",
      "--session-id VALUE",
      "--session-file VALUE",
      "-o --output-format VALUE",
      "-d --debug",
      "--screen-reader",
      "--raw-output",
      "--accept-raw-output-risk",
      // The launcher's own.
      "--program VALUE",
    ],
    kept: ["-m --model VALUE", "-y --yolo", "--skip-trust", "--allowed-tools VALUE", "--include-directories PATH"],
    restricting: [
      "--approval-mode VALUE",
      "--policy PATH",
      "--admin-policy PATH",
      "--allowed-mcp-server-names VALUE",
      "-e --extensions VALUE",
      "-s --sandbox",
      // The launcher's own.
      "--no-policies",
    ],
  },
  variables: /^(GEMINI_(CLI_|SANDBOX|SYSTEM_MD$|RESTRICTED_MODE$|MODEL$)|SANDBOX_(FLAGS|MOUNTS)$|SEATBELT_PROFILE$)/,
  isHeadless: ({ options }, pid) => options.some(({ name }) => name === "--prompt") || readsNoTerminal(pid),
  hookFiles: (directory) => [join(geminiDir(), "settings.json"), join(directory, ".gemini", "settings.json")],
  placeIn: (entry) =>
    isLauncher(entry) || basename(entry[0] ?? "") === "gemini" ? beforeFirstOption(entry) : undefined,

  wordsFor(entry, words) {
    // The launcher puts its own options first, with the shell's policy last, and will do so again.
    const last = words[0] === "--policy" ? words.findIndex((word) => word.endsWith(`/${SHELL_POLICY}`)) : -1;
    if (last >= 0) return words.slice(last + 1);
    // A run that had no shell and no edit tools must not get them by being resumed.
    return isLauncher(entry) ? ["--no-policies", ...words] : words;
  },
};

function isLauncher(entry: readonly string[]): boolean {
  const verb = entry.indexOf("gemini");
  return (verb === 1 || verb === 2) && /^sayso(\.cjs)?$/.test(basename(entry[verb - 1] ?? ""));
}
