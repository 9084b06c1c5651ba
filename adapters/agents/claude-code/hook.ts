import { MINUTE, SECOND } from "../../../src/base/duration.js";
import { parentOf } from "../../../src/base/process.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import type { Action, Answer, CommandRequest } from "../../../src/protocol/posts.js";
import { guestOf } from "../guests/recognise.js";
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
import type { HookOptions } from "../hook/options.js";
import type { Payload } from "../hook/payload.js";
import { latestInTranscript, textOfParts } from "../hook/transcript.js";
import { hasAskRuleFor } from "./ask-rules.js";
import { dialogClosed, terminalStatus } from "./dialog.js";
import { claudeRuns } from "./runs.js";
import { isSandboxOn } from "./sandbox.js";
import { actionOf, commandOf, runsCode } from "./tools.js";
import { PREFIX_VARIABLE, wrappingOf } from "./wrapping.js";

/** The modes in which `ask` is known to reach a person. In any other, the hook waits for the card alone. */
const DIALOG_MODES: readonly unknown[] = ["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
/** Questions and plans are no business of the policy. */
const FOR_A_PERSON = ["AskUserQuestion", "ExitPlanMode"];
const CONTEXT_EVENTS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"];
const DEFAULT_CARD_AFTER_MS = 10 * SECOND;
const ACCEPT_EDITS = { type: "setMode", mode: "acceptEdits", destination: "session" };

const isAttended = (): boolean => process.env.CLAUDE_CODE_SESSION_ATTENDED === "1";

export const claudeCodeHook: HookDialect = {
  defaultTimeoutMs: 10 * MINUTE,
  runs: claudeRuns,
  guestOf,

  agentPid(pid) {
    // With a shell prefix, one more shell can stand between Claude Code and the hook's line.
    const own = Number(process.env.CLAUDE_PID);
    return process.env[PREFIX_VARIABLE] && pid !== own && parentOf(pid) === own ? own : pid;
  },

  read(payload, options) {
    const event = payload.event("PreToolUse", "PermissionRequest");
    const request = commandOf(payload);
    if (request) {
      if (payload.flag("tool_input.dangerouslyDisableSandbox")) request.unsandboxed = true;
      const call = (event === "PreToolUse" ? beforeCommand : commandPrompt)(request, payload, options);
      return { ...call, wrapping: wrappingOf(payload, locateStateDir(options.stateDir), options.pid) };
    }
    if (options.shellOnly) return SILENCE;
    return event === "PreToolUse" ? screen(payload, options) : actionPrompt(payload, options);
  },

  carrier(payload, reply) {
    // No call of the model follows an interruption.
    if (payload.flag("is_interrupt")) return undefined;
    // A Stop hook's `reason` would do too, but the model is told that none of it is the user's.
    return CONTEXT_EVENTS.includes(payload.required("hook_event_name")) ? asContext(payload, reply) : undefined;
  },

  wordsIn: (entry) => (entry.value("type") === "assistant" ? textOfParts(entry, "message.content") : undefined),

  report(payload) {
    const event = payload.event("UserPromptSubmit", "Stop", "StopFailure", "SessionEnd", "Notification", "Elicitation");
    if (event === "UserPromptSubmit") return { event: "started", text: payload.optional("prompt") };
    const text = payload.optional("last_assistant_message");
    if (event === "Stop") return { event: "finished", text };
    if (event === "StopFailure") return { event: "failed", text: text ?? payload.optional("error") };
    if (event === "SessionEnd")
      return isAttended() ? { event: "quit" } : { event: "ended", text: errorOfTurn(payload) };
    if (!isAttended()) return undefined;
    const message = payload.required("message");
    if (event === "Elicitation") {
      return { event: "blocked", text: `The MCP server ${payload.required("mcp_server_name")} asks: ${message}` };
    }
    // This comes some seconds into any dialog. The daemon passes over it while the session has a request pending.
    const isDialog = payload.optional("notification_type") === "permission_prompt";
    return isDialog ? { event: "blocked", text: message } : undefined;
  },
};

/** A headless run does not wait for its StopFailure hook, which may then never report. */
function errorOfTurn(payload: Payload): string | undefined {
  return latestInTranscript(payload, (entry) => {
    if (entry.value("type") !== "user" && entry.value("type") !== "assistant") return undefined;
    return entry.flag("isApiErrorMessage") ? textOfParts(entry, "message.content") : "";
  });
}

/** Whether a request that PreToolUse makes may be answered at the keyboard too. */
function sharesDialog(payload: Payload, options: HookOptions): boolean {
  return (
    options.keyboard &&
    isAttended() &&
    payload.origin().kind !== "subagent" &&
    DIALOG_MODES.includes(payload.optional("permission_mode"))
  );
}

function opensDialog(payload: Payload, options: HookOptions): boolean {
  return sharesDialog(payload, options) && terminalStatus(options.pid) !== undefined;
}

/** A terminal session stays open, so it could not be resumed. */
function sessionDirOf(payload: Payload): string | undefined {
  return isAttended() ? undefined : process.env.CLAUDE_PROJECT_DIR || payload.cwd();
}

function cardAfter(options: HookOptions): number {
  return (options.cardAfterMs ?? DEFAULT_CARD_AFTER_MS) / SECOND;
}

const REFUSALS: Pick<HookCall, "deny" | "stop"> = {
  deny: (message) => block(message, preToolUse("deny", message)),
  // `continue` is documented for status 0 only, and this agent's shell reads no start-up file.
  stop: (message) => ({
    status: 0,
    stdout: { ...preToolUse("deny", message), continue: false, stopReason: message },
  }),
};

function beforeTool(request: HookCall["request"], payload: Payload, options: HookOptions): HookCall {
  return {
    request,
    sessionDir: sessionDirOf(payload),
    allow: () => ({ status: 0, stdout: preToolUse("allow", "allowed by sayso") }),
    ...REFUSALS,
    openDialog: opensDialog(payload, options) ? openDialog : undefined,
  };
}

function openDialog(id: string): Reply {
  return { status: 0, stdout: preToolUse("ask", `sayso request ${id}: answer here or on its card`) };
}

function screen(payload: Payload, options: HookOptions): HookCall | DirectReply {
  const action = FOR_A_PERSON.includes(payload.required("tool_name")) ? undefined : actionOf(payload);
  if (!action) return { ...SILENCE, held: REFUSALS };
  const held = opensDialog(payload, options) ? cardAfter(options) : undefined;
  return beforeTool({ ...payload.origin(), action, screen: !runsCode(payload), cardAfter: held }, payload, options);
}

/** Waits for the card while the dialog is up. If this hook fails, the dialog stays and nothing runs without it. */
function besideDialog(request: HookCall["request"], options: HookOptions, allow: HookCall["allow"]): HookCall {
  const deny = (message: string): Reply => permissionRequest({ behavior: "deny", message });
  // A terminal ignores `continue` here, and `interrupt` would end a headless run with an error.
  const stop = (message: string): Reply =>
    isAttended()
      ? permissionRequest({ behavior: "deny", message, interrupt: true })
      : { status: 0, stdout: { ...deny(message).stdout, continue: false, stopReason: message } };
  return { request, allow, deny, stop, answeredLocally: dialogClosed(options.pid) };
}

function beforeCommand(request: CommandRequest, payload: Payload, options: HookOptions): HookCall {
  const projectDir = process.env.CLAUDE_PROJECT_DIR || payload.cwd();
  const willPrompt =
    (request.unsandboxed && isSandboxOn(projectDir, options.pid)) ||
    hasAskRuleFor(request.command, projectDir, options.pid);
  const held = opensDialog(payload, options) ? cardAfter(options) : undefined;
  return beforeTool({ ...request, willPrompt: willPrompt || undefined, cardAfter: held }, payload, options);
}

/** The dialog is one that PreToolUse opened, or Claude Code's own: for one of its ask rules, or about leaving its sandbox. */
function commandPrompt(command: CommandRequest, payload: Payload, options: HookOptions): HookCall {
  // `sayso install` writes no such line for this event. It was written by hand, and no PreToolUse hook has judged the command.
  const isOnlyHook = options.shellOnly && !options.keyboard;
  const prompted = command.unsandboxed || !isOnlyHook || undefined;
  const request = { ...command, prompted, cardAfter: isAttended() ? cardAfter(options) : undefined };
  // A rule's own answer has no id. It comes only where sayso is set to ask nobody, and the dialog then stays.
  const call = besideDialog(request, options, ({ id }) =>
    id === undefined && !isOnlyHook ? SILENCE : permissionRequest({ behavior: "allow" }),
  );
  // A dialog that PreToolUse may have opened must not outlive a failure, since sayso has not allowed its command.
  const isClaudesOwn = isAttended() && !isOnlyHook && !command.unsandboxed && !sharesDialog(payload, options);
  return { ...call, sessionDir: sessionDirOf(payload), fail: isClaudesOwn ? () => SILENCE : undefined };
}

function actionPrompt(payload: Payload, options: HookOptions): HookCall | Reply {
  const action = payload.unlessMalformed(actionOf);
  if (!action) return SILENCE;
  // PreToolUse has asked about this one, so a card here would be its second, unless that hook opened this dialog.
  if (runsCode(payload) && !sharesDialog(payload, options)) return SILENCE;
  const request = { ...payload.origin(), action, cardAfter: isAttended() ? cardAfter(options) : undefined };
  const call = besideDialog(request, options, (answer) =>
    answer.id === undefined && (runsCode(payload) || needsPerson(action, payload))
      ? SILENCE
      : allowAction(action, answer, payload),
  );
  return {
    ...call,
    sessionDir: sessionDirOf(payload),
    // The person at the keyboard can still answer when sayso cannot.
    fail: isAttended() ? () => SILENCE : undefined,
  };
}

/** Whether Claude Code asks on purpose, so that no rule of sayso's answers for the user. */
function needsPerson({ type }: Action, payload: Payload): boolean {
  if (type !== "edit" && type !== "write" && type !== "read") return false;
  // It suggests no way to stop asking when one of its own ask rules is the cause.
  if (!payload.flag("permission_suggestions")) return true;
  return type !== "read" && payload.optional("permission_mode") === "plan";
}

/** For a question or a plan, Claude Code ignores an allow that does not give the input back. */
function allowAction(action: Action, { answers, editsAllowed }: Answer, payload: Payload): Reply {
  const input = payload.value("tool_input") as object;
  if (action.type === "plan") {
    const updatedPermissions = editsAllowed ? [ACCEPT_EDITS] : undefined;
    return permissionRequest({ behavior: "allow", updatedInput: input, updatedPermissions });
  }
  if (action.type !== "question") return permissionRequest({ behavior: "allow" });
  if (answers?.length !== action.questions.length) return SILENCE;
  const chosen = action.questions.map(({ question }, index) => [question, answers[index]?.join(", ")]);
  return permissionRequest({ behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(chosen) } });
}
