// Cursor calls Claude Code's hook beside its own, in no stated order. Claude Code's stands down only if the user has
// installed Cursor's own, that entry is unchanged, and it is really called for the same event.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../../../src/base/duration.js";
import { homeDir, locateStateDir } from "../../../src/base/state-dir.js";
import { readRecord } from "../../../src/snapshots/files.js";
import { lookUntil } from "../hook/look-until.js";
import type { HookOptions } from "../hook/options.js";
import type { Payload } from "../hook/payload.js";
import { Receipt } from "../hook/receipts.js";
import { settingIn, settingsText } from "../hook/settings-text.js";

/** An event that only reports is cut off after 10 seconds. */
const CALLED_WITHIN_MS = 3 * SECOND;

/** What `sayso install` has put into one hooks.json. */
interface CursorInstall {
  /** The entry for preToolUse. */
  gate: { matcher?: string };
  addedVersion?: boolean;
}

export const cursorDir = (): string => join(homeDir(), ".cursor");

/** It holds a `CursorInstall` for each file. */
export const installsFile = (stateDir: string): string => join(stateDir, "cursor-hooks.json");

function receiptOf(payload: Payload, options: HookOptions): Receipt {
  const event = ["hook_event_name", "session_id", "generation_id", "loop_count"].map((field) => payload.value(field));
  return new Receipt(options, "cursor", "called", event, payload.value("tool_use_id") ?? payload.value("tool_input"));
}

export const noteCalled = (payload: Payload, options: HookOptions): void => receiptOf(payload, options).leave();

export function isOwnHookCalled(payload: Payload, options: HookOptions): boolean {
  if (!isOwnHookDue(payload, options)) return false;
  const receipt = receiptOf(payload, options);
  return lookUntil(() => receipt.exists(), CALLED_WITHIN_MS);
}

function isOwnHookDue(payload: Payload, { stateDir }: HookOptions): boolean {
  const installs = readRecord<Record<string, CursorInstall>>(installsFile(locateStateDir(stateDir)));
  const projects = payload.texts("workspace_roots").map((root) => join(realOrSame(root), ".cursor"));
  return [cursorDir(), ...projects].some((directory) => {
    const file = join(directory, "hooks.json");
    const gate = installs[file]?.gate;
    // Only a hook for the shell alone has a matcher.
    if (!gate || (gate.matcher && payload.value("tool_name") !== "Shell")) return false;
    const entries = [settingIn([settingsText(file)], "hooks", "preToolUse")].flat();
    return entries.some((entry) => process.getBuiltinModule("node:util").isDeepStrictEqual(entry, gate));
  });
}

function realOrSame(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
