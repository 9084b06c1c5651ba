// Has Copilot CLI itself load the hook's file. It works on a copy in a home of its own, so that no other hook runs, no
// MCP server starts, and no session is left in the user's history.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quoteWords } from "../../../src/base/quote.js";
import { whyNotCalled } from "../install/prove.js";

export const REPORT_EVENTS = ["UserPromptSubmit", "Stop", "SessionEnd", "Notification"];

/** A hook that answers the prompt itself, so that no model is called. */
const ANSWER = quoteWords(["echo", JSON.stringify({ handled: true, responseContent: "-" })]);
const NO_MODEL = { version: 1, hooks: { UserPromptSubmit: [{ type: "command", bash: ANSWER }] } };
/** It does not start offline without a provider. Nothing can listen on port 0. */
const OFFLINE = { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: "http://127.0.0.1:0", COPILOT_MODEL: "none" };

export async function whyNotLoaded(program: string, hooks: string, stateDir: string): Promise<string | undefined> {
  const home = mkdtempSync(join(tmpdir(), "sayso-copilot-"));
  try {
    mkdirSync(join(home, "hooks"));
    writeFileSync(join(home, "hooks", "sayso.json"), gateAtStart(hooks));
    writeFileSync(join(home, "hooks", "no-model.json"), JSON.stringify(NO_MODEL));
    const env = { ...OFFLINE, COPILOT_HOME: home, COPILOT_AUTO_UPDATE: "false" };
    return await whyNotCalled({ command: [program, "--silent", "-p", "sayso doctor"], cwd: home, env }, stateDir);
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * Without a model no tool is called, so the entry that decides is moved to the session's start, and no other can pass
 * for it. Only the events' names change, so the text keeps any flaw that it has.
 */
function gateAtStart(hooks: string): string {
  const unused = REPORT_EVENTS.reduce((text, event) => text.replace(`"${event}"`, `"unused${event}"`), hooks);
  return unused.replace('"PreToolUse"', '"SessionStart"');
}
