// The forms in which Copilot CLI takes a hook's answer.
import { block, preToolUse, type Reply } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";

const REASON = "allowed by sayso";

export const ALLOW: Reply = {
  status: 0,
  stdout: { permissionDecision: "allow", permissionDecisionReason: REASON, ...preToolUse("allow", REASON) },
};

/** The status blocks even if stdout is spoilt. With it, the reason is lost unless stdout holds this form alone. */
export const deny = (message: string): Reply =>
  block(message, { permissionDecision: "deny", permissionDecisionReason: message });

export function withCommand(reply: Reply, payload: Payload, command: string): Reply {
  const modifiedArgs = { ...(payload.value("tool_input") as object), command };
  return { ...reply, stdout: { ...reply.stdout, modifiedArgs } };
}
