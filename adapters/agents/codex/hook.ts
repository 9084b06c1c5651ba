import { MINUTE } from "../../../src/base/duration.js";
import type { Action } from "../../../src/protocol/posts.js";
import { mcpAction } from "../hook/actions.js";
import {
  asContext,
  block,
  type DirectReply,
  type HookCall,
  type HookDialect,
  permissionRequest,
  preToolUse,
  type Reply,
  SILENCE,
} from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { original } from "../hook/rewrite.js";
import { textOfParts } from "../hook/transcript.js";
import { isHeadlessRun } from "../parking/agent-process.js";
import { codexRuns } from "./runs.js";
import { sandboxFields } from "./sandbox.js";
import { awaitTurnEnd, latestTurnMark } from "./turn-watch.js";
import { settledWrapping, wrappingOf } from "./wrapping.js";

export const SCREENED_TOOLS = "apply_patch|mcp__.*|request_user_input";

const NO_MESSAGE = "Its turn ended without a message, as it does when a plan waits for approval.";

export const codexHook: HookDialect = {
  defaultTimeoutMs: 10 * MINUTE,
  killsHooks: true,
  runs: codexRuns,

  read(payload, { shellOnly }) {
    const event = shellOnly ? payload.event("PreToolUse") : payload.event("PreToolUse", "PermissionRequest");
    const given = payload.shellRequest("Bash");
    const command = given && { ...given, command: original(given.command) };
    if (event === "PermissionRequest") {
      if (command) {
        const call = prompt({ ...command, unsandboxed: true, prompted: true }, payload);
        return { ...call, wrapping: settledWrapping(payload) };
      }
      const action = payload.unlessMalformed(actionOf);
      return action ? prompt({ ...payload.origin(), action }, payload) : leaveToDialog(payload);
    }
    if (command) {
      // With `--shell-only`, Codex asks about its sandbox by itself.
      const request = shellOnly ? command : { ...command, ...sandboxFields(payload) };
      return { ...beforeTool(request), wrapping: wrappingOf(payload) };
    }
    if (shellOnly) return SILENCE;
    if (payload.required("tool_name") === "request_user_input") {
      // A hook cannot give Codex an answer, so the chat only learns of the question.
      return { ...SILENCE, waitsFor: payload.unlessMalformed(questionsOf) ?? "It asks a question." };
    }
    const action = actionOf(payload);
    return action ? beforeTool({ ...payload.origin(), action, screen: true }) : SILENCE;
  },

  carrier(payload, reply, isDenial) {
    const event = payload.required("hook_event_name");
    if (event === "Stop") return (reason) => ({ status: 0, stdout: { decision: "block", reason } });
    // A denial must keep its status 2, with which stdout is not read.
    return isDenial || event === "PermissionRequest" ? undefined : asContext(payload, reply);
  },

  wordsIn: (entry) => (entry.value("payload.role") === "assistant" ? textOfParts(entry, "payload.content") : undefined),

  awaitTurnEnd,

  report(payload, { pid }) {
    const event = payload.event("UserPromptSubmit", "Stop", "SessionEnd");
    // A subagent's prompt comes in the middle of its session's turn.
    if (payload.flag("agent_id")) return undefined;
    if (event === "UserPromptSubmit") return { event: "started", text: payload.optional("prompt") };
    if (event === "SessionEnd") {
      return isHeadlessRun(pid, codexRuns)
        ? { event: "ended", text: latestTurnMark(payload)?.error }
        : { event: "quit" };
    }
    const text = payload.optional("last_assistant_message");
    return text ? { event: "finished", text } : { event: "blocked", text: NO_MESSAGE };
  },
};

function actionOf(payload: Payload): Action | undefined {
  if (payload.required("tool_name") !== "apply_patch") return mcpAction(payload);
  // Only one of the two events has the final newline, and both must make the same request.
  return { type: "patch", patch: payload.required("tool_input.command").trimEnd() };
}

/** Gives no decision, so that the agent's own prompt stays. */
function leaveToDialog(payload: Payload): DirectReply {
  return { ...SILENCE, waitsFor: `It asks for permission to use ${payload.required("tool_name")}.` };
}

function questionsOf(payload: Payload): string {
  const questions = payload.items("tool_input.questions").map((item) => item.required("question"));
  return `It asks: ${questions.join(" ")}`;
}

/** Codex takes both an explicit "allow" and `continue: false` for a failure of the hook. */
function beforeTool(request: HookCall["request"]): HookCall {
  const deny = (message: string): Reply => block(message, preToolUse("deny", message));
  // It starts hooks in the session's directory, while `cwd` is the command's.
  return { request, sessionDir: process.cwd(), allow: () => SILENCE, deny, stop: deny };
}

function prompt(request: HookCall["request"], payload: Payload): HookCall {
  const deny = (message: string): Reply => block(message, permissionRequest({ behavior: "deny", message }).stdout);
  const allow = (): Reply => permissionRequest({ behavior: "allow" });
  return { ...beforeTool(request), allow, deny, stop: deny, pass: leaveToDialog(payload) };
}
