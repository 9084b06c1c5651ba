// The actions whose inputs several agents spell alike.
import { resolve } from "node:path";
import type { Action } from "../../../src/client/protocol.js";
import type { Payload } from "./payload.js";

export function editAction(payload: Payload, path: string, allField: string): Action {
  const oldText = payload.text("tool_input.old_string");
  const newText = payload.text("tool_input.new_string");
  return { type: "edit", path, edits: [{ oldText, newText, all: payload.flag(`tool_input.${allField}`) }] };
}

/** A search for files reads from the directory where its pattern's wildcards begin, which may be outside `directory`. */
export function globAction(directory: string, pattern: string): Action {
  return { type: "read", path: resolve(directory, pattern.replace(/[^/]*[*?[{].*$/s, "")) };
}

/** Undefined unless the tool is named `mcp__<server>__<tool>`. */
export function mcpAction(payload: Payload): Action | undefined {
  const [, server, name] = /^mcp__(.+?)__(.+)$/s.exec(payload.required("tool_name")) ?? [];
  return server && name ? { type: "tool", server, name, input: payload.value("tool_input") ?? {} } : undefined;
}
