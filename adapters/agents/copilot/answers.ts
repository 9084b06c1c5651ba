// The forms in which Copilot CLI takes a hook's answer.
import { block, preToolUse, type Reply } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";

export function decision(permissionDecision: "allow" | "deny", permissionDecisionReason: string): Reply {
  const nested = preToolUse(permissionDecision, permissionDecisionReason);
  return { status: 0, stdout: { permissionDecision, permissionDecisionReason, ...nested } };
}

/** The status blocks even if stdout is spoilt. With it, the reason is lost unless stdout holds this form alone. */
export const deny = (message: string): Reply =>
  block(message, { permissionDecision: "deny", permissionDecisionReason: message });

export function withCommand(reply: Reply, payload: Payload, command: string): Reply {
  const modifiedArgs = { ...(payload.value("tool_input") as object), command };
  return { ...reply, stdout: { ...reply.stdout, modifiedArgs } };
}
