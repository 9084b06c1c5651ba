import { basename, dirname, join } from "node:path";
import { homeDir } from "../../../src/base/state-dir.js";
import type { RunStyle } from "../parking/run-style.js";

export const codexDir = (): string => process.env.CODEX_HOME || join(homeDir(), ".codex");

const isExec = (word: string | undefined): boolean => word === "exec" || word === "e";

/** A session can start anywhere below its project's root. */
function projectHookFiles(directory: string): string[] {
  const above = dirname(directory) === directory ? [] : projectHookFiles(dirname(directory));
  return [join(directory, ".codex", "hooks.json"), ...above];
}

export const codexRuns: RunStyle = {
  program: "codex",
  options: {
    harmless: [
      "--skip-git-repo-check",
      "--json",
      "--color VALUE",
      "-o --output-last-message VALUE",
      "--output-schema VALUE",
      "-i --image VALUES",
      "--last",
      "--all",
      "--trust",
      "--strict-config",
      // The resumed run starts in the directory that this names.
      "-C --cd VALUE",
    ],
    kept: ["-m --model VALUE", "--add-dir PATH", "--ignore-rules", "--yolo --dangerously-bypass-approvals-and-sandbox"],
    restricting: [
      "-s --sandbox VALUE",
      "-c --config VALUE",
      "-p --profile VALUE",
      "--enable VALUE",
      "--disable VALUE",
      "--approve-for-me",
      "--ignore-user-config",
      "--oss",
      "--local-provider VALUE",
      // Without it, the resumed run would skip the hook.
      "--dangerously-bypass-hook-trust",
    ],
  },
  variables: /^CODEX_/,
  // A terminal's hooks are started by a server that all terminals share, and that never ends.
  isHeadless: ({ operands }) => isExec(operands[0]),
  isServer: (words) => words[0] === "app-server" && words.includes("unix://"),
  sharesServer: true,
  home: codexDir,
  hookFiles: (directory) => [join(codexDir(), "hooks.json"), ...projectHookFiles(directory)],
  // `exec resume` takes only some of the options of `exec`.
  placeIn: (entry) => (basename(entry[0] ?? "") === "codex" && isExec(entry[1]) ? 2 : undefined),
};
