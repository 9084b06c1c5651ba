import { resolve } from "node:path";
import { MINUTE } from "../../../src/base/duration.js";
import { block, type HookCall, type HookDialect, SILENCE } from "../hook/dialect.js";
import { original } from "../hook/rewrite.js";
import { isOnlyGate } from "./launch.js";
import { geminiRuns } from "./runs.js";
import { actionOf, wouldPrompt } from "./tools.js";
import { wrappingOf } from "./wrapping.js";

const PLAN_WARNING =
  "Headless, leaving plan mode turns Gemini CLI's own approvals off: edits, fetches and tool calls then run unless a rule stops them.";

export const geminiHook: HookDialect = {
  defaultTimeoutMs: MINUTE,
  runs: geminiRuns,

  read(payload, { shellOnly, pid }) {
    payload.event("BeforeTool");
    const command = payload.shellRequest("run_shell_command");
    if (command) {
      // `cwd` is always the project's root.
      const cwd = resolve(command.cwd, payload.optional("tool_input.dir_path") ?? ".");
      const call = beforeTool({ ...command, command: original(command.command), cwd }, command.cwd);
      return { ...call, wrapping: wrappingOf(payload, pid) };
    }
    const action = shellOnly ? undefined : actionOf(payload);
    if (!action) return SILENCE;
    const request = { ...payload.origin(), action };
    if (action.type === "plan") {
      return beforeTool({ ...request, purpose: isOnlyGate(pid, request.cwd) ? undefined : PLAN_WARNING }, request.cwd);
    }
    const mustAsk = wouldPrompt(action, payload) && isOnlyGate(pid, request.cwd);
    return beforeTool({ ...request, screen: !mustAsk }, request.cwd);
  },

  report(payload) {
    const event = payload.event("BeforeAgent", "AfterAgent", "Notification");
    if (event === "BeforeAgent") return { event: "started" };
    if (event === "AfterAgent") return { event: "finished", text: payload.optional("prompt_response") };
    if (payload.optional("notification_type") !== "ToolPermission") return undefined;
    return { event: "blocked", text: payload.optional("details.title") ?? payload.optional("message") };
  },
};

function beforeTool(request: HookCall["request"], sessionDir: string): HookCall {
  return {
    request,
    sessionDir,
    allow: () => ({ status: 0, stdout: { decision: "allow" } }),
    deny: (reason) => block(reason, { decision: "deny", reason }),
    stop: (reason) => block(reason, { decision: "deny", reason, continue: false, stopReason: reason }),
  };
}
