// The forms in which Copilot CLI takes a hook's answer.
import { block, preToolUse, type Reply, SILENCE } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";

/** It is a comment to bash, so nothing runs even if the turn is not ended. */
const LAST_COMMAND = "exit 1 # sayso ends the turn: ";

export function decision(permissionDecision: "allow" | "deny", permissionDecisionReason: string): Reply {
  const nested = preToolUse(permissionDecision, permissionDecisionReason);
  return { status: 0, stdout: { permissionDecision, permissionDecisionReason, ...nested } };
}

/** The status blocks even if stdout is spoilt, and the model is told only what is on stdout. */
export const deny = (message: string): Reply => block(message, decision("deny", message).stdout);

export function withCommand(reply: Reply, payload: Payload, command: string): Reply {
  const modifiedArgs = { ...(payload.value("tool_input") as object), command };
  return { ...reply, stdout: { ...reply.stdout, modifiedArgs } };
}

/** Only PermissionRequest can end a turn, and no denial gets that far. So PreToolUse sends this on in a command's place. */
export const lastCommand = (message: string): string => LAST_COMMAND + JSON.stringify(message);

/** The answer to PermissionRequest, which comes even for calls that Copilot CLI would not ask about. */
export function endTurnIfTold(payload: Payload): Reply {
  const command = payload.optional("toolInput.command");
  if (!command?.startsWith(LAST_COMMAND)) return SILENCE;
  const message = String(JSON.parse(command.slice(LAST_COMMAND.length)));
  return { status: 0, stdout: { behavior: "deny", message, interrupt: true } };
}
