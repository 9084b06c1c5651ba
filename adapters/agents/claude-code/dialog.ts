import { readFileSync } from "node:fs";
import { join } from "node:path";
import { homeDir } from "../../../src/base/state-dir.js";

export function claudeDir(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homeDir(), ".claude");
}

/**
 * `waiting` while the terminal shows a dialog. Claude Code tells a waiting hook of "No" but not of "Yes", so this is
 * how the card learns of it. The file is undocumented: where it cannot be read, sayso opens no dialog.
 */
export function terminalStatus(pid: number): string | undefined {
  try {
    const { status } = JSON.parse(readFileSync(join(claudeDir(), "sessions", `${pid}.json`), "utf8"));
    return typeof status === "string" ? status : undefined;
  } catch {
    return undefined;
  }
}

/** A poll that turns true once a dialog has been shown and is gone. */
export function dialogClosed(pid: number): () => boolean {
  let shown = terminalStatus(pid) === "waiting";
  let pollsWithout = 0;
  return () => {
    const status = terminalStatus(pid);
    if (status === "waiting") {
      shown = true;
      pollsWithout = 0;
    } else if (shown && status) {
      pollsWithout++;
    }
    // One poll may fall between two dialogs.
    return pollsWithout > 1;
  };
}
