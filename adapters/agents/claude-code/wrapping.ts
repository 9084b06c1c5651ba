// Whether Claude Code will hand a command to sayso's prefix.
import { dirname, join } from "node:path";
import { quoteWords } from "../../../src/base/quote.js";
import type { Wrapping } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { settingsText } from "../hook/settings-text.js";
import { claudeDir } from "./dialog.js";
import { isSandboxOn } from "./sandbox.js";
import { leaveVerdict } from "./verdicts.js";

export const PREFIX_VARIABLE = "CLAUDE_CODE_SHELL_PREFIX";

/** Not in the state directory, which Claude Code's own sandbox hides from the prefix. */
export const prefixesDir = (): string => join(claudeDir(), "sayso");

/** The line by which a prefix says whose verdicts it reads. */
export const stateLine = (stateDir: string): string => `\nstate=${quoteWords([stateDir])}\n`;

export function wrappingOf(payload: Payload, stateDir: string, pid: number): Wrapping {
  if (payload.required("tool_name") === "PowerShell") return { obstacle: "sayso cannot confine PowerShell" };
  const hasOwnSandbox = isSandboxOn(process.env.CLAUDE_PROJECT_DIR || payload.cwd(), pid);
  const obstacle = prefixObstacle(process.env[PREFIX_VARIABLE], stateDir);
  if (obstacle) return { hasOwnSandbox, obstacle };
  const isRepeat = payload.required("hook_event_name") === "PermissionRequest";
  return {
    hasOwnSandbox,
    enforce(reply, handover) {
      leaveVerdict(handover, isRepeat);
      return reply;
    },
  };
}

function prefixObstacle(prefix: string | undefined, stateDir: string): string | undefined {
  if (prefix === undefined) return "Claude Code has no shell prefix; run sayso install claude-code, and restart it";
  const isOurs = dirname(prefix) === prefixesDir() && settingsText(prefix).includes(stateLine(stateDir));
  if (isOurs) return undefined;
  return `${PREFIX_VARIABLE} is ${prefix ? "not sayso's" : "blank"}; sayso doctor, run in the project, says what sets it`;
}
