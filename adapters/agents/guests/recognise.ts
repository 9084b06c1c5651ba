import type { HookDialect } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { copilot } from "./copilot.js";
import { cursor } from "./cursor.js";
import { type Guest, guestDialect } from "./guest.js";
import { isVsCodeTool, vsCode } from "./vs-code.js";

/** Undefined if Claude Code itself has made the call. */
export function guestOf(payload: Payload): { dialect: HookDialect; payload: Payload } | undefined {
  const guest = recognise(payload);
  return guest && { dialect: guestDialect(guest), payload: guest.tidy(payload) };
}

/** VS Code reads Copilot CLI's hook files too. Undefined unless it has made the call. */
export function vsCodeOf(payload: Payload): { dialect: HookDialect; payload: Payload } | undefined {
  const isInEditor = process.env.COPILOT_CLI !== "1" && process.env.VSCODE_PID !== undefined;
  const isVsCode = isInEditor || recognise(payload) === vsCode;
  return isVsCode ? { dialect: guestDialect(vsCode), payload: vsCode.tidy(payload) } : undefined;
}

/** The input decides before the environment does, which one agent inherits from another that started it. */
function recognise(payload: Payload): Guest | undefined {
  if (payload.flag("cursor_version") || payload.flag("conversation_id")) return cursor;
  if (payload.flag("hookName")) return copilot;
  if (payload.flag("hookEventName") || isVsCodeTool(payload)) return vsCode;
  // Claude Code names its mode, and does not tell the time.
  if (payload.flag("permission_mode") || !payload.flag("timestamp")) return undefined;
  return payload.flag("tool_use_id") && process.env.COPILOT_CLI !== "1" ? vsCode : copilot;
}
