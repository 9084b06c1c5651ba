import { resolve } from "node:path";
import { MINUTE } from "../../../src/base/duration.js";
import { asContext, block, type HookCall, type HookDialect, SILENCE } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { original } from "../hook/rewrite.js";
import { errorMessageIn, latestInTranscript } from "../hook/transcript.js";
import { isHeadlessRun } from "../parking/agent-process.js";
import { PUT_OFF } from "../user-words.js";
import { isOnlyGate, SHELL_POLICY_NAME } from "./launch.js";
import { geminiRuns } from "./runs.js";
import { mayBeSubagent } from "./subagents.js";
import { actionOf, SILENT_TOOLS, wouldPrompt } from "./tools.js";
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
      // Where sayso's policy has turned its own approvals off, there is nothing to leave a command to.
      const ifObserved = isOnlyGate(pid, command.cwd, SHELL_POLICY_NAME) ? "ask" : "pass";
      const call = beforeTool({ ...command, command: original(command.command), cwd, ifObserved }, command.cwd);
      return { ...call, wrapping: wrappingOf(payload, pid) };
    }
    const action = shellOnly ? undefined : actionOf(payload);
    if (!action) return SILENCE;
    const request = { ...payload.origin(), action };
    if (action.type === "plan") {
      return beforeTool({ ...request, purpose: isOnlyGate(pid, request.cwd) ? undefined : PLAN_WARNING }, request.cwd);
    }
    const mustAsk = wouldPrompt(action, payload) && isOnlyGate(pid, request.cwd);
    return beforeTool({ ...request, screen: !mustAsk, ifObserved: mustAsk ? "ask" : "pass" }, request.cwd);
  },

  mayBeSubagent,

  carrier(payload, reply, isDenial) {
    const event = payload.required("hook_event_name");
    if (event === "AfterAgent") return (reason) => ({ status: 0, stdout: { decision: "deny", reason } });
    if (event === "BeforeAgent" || event === "AfterTool") return asContext(payload, reply);
    // BeforeTool can add no context, and sayso has no hook after a tool that only looks.
    const isLook = event === "BeforeTool" && SILENT_TOOLS.includes(payload.required("tool_name"));
    return isLook && !isDenial ? (words) => deny(`${PUT_OFF}\n\n${words}`) : undefined;
  },

  wordsIn: (entry) => (entry.value("type") === "gemini" ? entry.optional("content") : undefined),

  report(payload, { pid }) {
    const event = payload.event("BeforeAgent", "AfterAgent", "SessionEnd", "Notification");
    if (event === "BeforeAgent") return { event: "started", text: payload.optional("prompt") };
    if (event === "SessionEnd") return { event: isHeadlessRun(pid, geminiRuns) ? "ended" : "quit" };
    if (event === "AfterAgent") {
      // There is no way into its terminal once a turn has ended.
      const reachable = isHeadlessRun(pid, geminiRuns);
      const error = errorOfTurn(payload);
      const text = error ?? payload.optional("prompt_response");
      return { event: error ? "failed" : "finished", text, reachable };
    }
    if (payload.optional("notification_type") !== "ToolPermission") return undefined;
    return { event: "blocked", text: payload.optional("details.title") ?? payload.optional("message") };
  },
};

/** The event is the same for a turn that failed, but then an error is the last message in the transcript. */
function errorOfTurn(payload: Payload): string | undefined {
  const last = latestInTranscript(payload, (entry) =>
    ["user", "gemini", "error"].includes(entry.required("type")) ? entry : undefined,
  );
  const error = last?.value("type") === "error" ? last.value("content") : undefined;
  return typeof error === "string" ? errorMessageIn(error) : undefined;
}

const deny: HookCall["deny"] = (reason) => block(reason, { decision: "deny", reason });

function beforeTool(request: HookCall["request"], sessionDir: string): HookCall {
  return {
    request,
    sessionDir,
    allow: () => ({ status: 0, stdout: { decision: "allow" } }),
    deny,
    stop: (reason) => block(reason, { decision: "deny", reason, continue: false, stopReason: reason }),
  };
}
