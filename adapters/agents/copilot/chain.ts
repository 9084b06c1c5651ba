// Copilot CLI calls its hooks in turn: the user's, the project's, and then those in the project's settings for Claude
// Code. Each gets the same timestamp, and the command as the one before has left it. A denial ends the chain.
import type { HookOptions } from "../hook/options.js";
import type { Payload } from "../hook/payload.js";
import { Receipt } from "../hook/receipts.js";

type CallScope = "anyone" | { userWideAs: string | undefined };

function receiptOf(payload: Payload, options: HookOptions, scope: CallScope, command?: string): Receipt {
  const event = ["hook_event_name", "timestamp", "tool_name", "agent_id"].map((field) => payload.value(field));
  // A subagent's call is moved to its parent's session, but only by Copilot CLI's own hook.
  const session = payload.optional("agent_id") ?? payload.optional("session_id");
  const isShell = payload.value("tool_name") === "Bash";
  const input = command ?? payload.value(isShell ? "tool_input.command" : "tool_input");
  return new Receipt(options, "copilot", scope, session, event, input);
}

const isProjectsHook = (): boolean => process.env.COPILOT_HOOK_DIR?.endsWith("/.github/hooks") ?? false;

/** Tells the later hooks that this one answers for the event, also once it has put `command` into the call. */
export function noteAnswered(payload: Payload, options: HookOptions, command?: string): void {
  receiptOf(payload, options, "anyone", command).leave();
  if (!isProjectsHook()) receiptOf(payload, options, { userWideAs: options.agent }, command).leave();
}

/** For Claude Code's hook. */
export const wasAnswered = (payload: Payload, options: HookOptions): boolean =>
  receiptOf(payload, options, "anyone").exists();

/** For a project's hook, where the user's has asked under the same name. The user's own never stands down. */
export const repeatsUsersHook = (payload: Payload, options: HookOptions): boolean =>
  isProjectsHook() && receiptOf(payload, options, { userWideAs: options.agent }).exists();
