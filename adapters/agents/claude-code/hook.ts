import { MINUTE } from "../../../src/base/duration.js";
import { block, type HookCall, type HookDialect, preToolUse, type Reply, SILENCE } from "../hook/dialect.js";
import type { HookOptions } from "../hook/options.js";
import { dialogClosed, terminalStatus } from "./dialog.js";

/** The modes in which `ask` is known to reach a person. In any other, the hook waits for the card alone. */
const DIALOG_MODES: readonly unknown[] = ["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

export const claudeCodeHook: HookDialect = {
  defaultTimeoutMs: 10 * MINUTE,

  read(payload, options) {
    const event = payload.event("PreToolUse", "PermissionRequest");
    const request = payload.shellRequest("Bash");
    if (!request) return undefined;
    if (payload.flag("tool_input.dangerouslyDisableSandbox")) request.unsandboxed = true;
    const attended = process.env.CLAUDE_CODE_SESSION_ATTENDED === "1";
    const withDialog =
      options.keyboard &&
      attended &&
      request.kind !== "subagent" &&
      DIALOG_MODES.includes(payload.optional("permission_mode"));
    if (event === "PermissionRequest") {
      // The field is also set where there is no sandbox. Only this event shows that Claude Code would ask about it.
      if (request.unsandboxed) return besideDialog({ ...request, prompted: true }, options);
      // Otherwise PreToolUse has had its answer already, and the dialog is Claude Code's own affair.
      return withDialog || !options.keyboard ? besideDialog(request, options) : undefined;
    }
    return {
      request,
      // A terminal session stays open, so it could not be resumed.
      sessionDir: attended ? undefined : process.env.CLAUDE_PROJECT_DIR || request.cwd,
      allow: () => ({ status: 0, stdout: preToolUse("allow", "allowed by sayso") }),
      deny: (message) => block(message, preToolUse("deny", message)),
      // `continue` is documented for status 0 only, and this agent's shell reads no start-up file.
      stop: (message) => ({
        status: 0,
        stdout: { ...preToolUse("deny", message), continue: false, stopReason: message },
      }),
      openDialog: withDialog && terminalStatus(options.pid) ? openDialog : undefined,
    };
  },
};

function openDialog(id: string): Reply {
  return { status: 0, stdout: preToolUse("ask", `sayso request ${id}: answer here or on its card`) };
}

/** Waits for the card while the dialog is up. If this hook fails, the dialog stays and nothing runs without it. */
function besideDialog(request: HookCall["request"], options: HookOptions): HookCall {
  const answer = (decision: object): Reply => ({
    status: 0,
    stdout: { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } },
  });
  const deny = (message: string): Reply => answer({ behavior: "deny", message });
  return {
    request,
    // A dialog for a command that a rule covers comes from one of Claude Code's own ask rules, which stands.
    allow: (byRule) => (byRule && options.keyboard ? SILENCE : answer({ behavior: "allow" })),
    deny,
    stop: deny,
    answeredLocally: dialogClosed(options.pid),
  };
}
