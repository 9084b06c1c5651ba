// OpenClaw's tools as sayso's actions.

import { expandHome } from "../../../src/base/state-dir.js";
import type { Action } from "../../../src/protocol/posts.js";
import type { ToolCall } from "./host.js";

type Params = ToolCall["params"];

/** A call is screened as what it does, where that is known, and then under its tool's name. */
export function actionsOf({ toolName, params }: ToolCall): Action[] {
  const [, server, name = toolName] = /^(?:mcp__)?(.+?)__(.+)$/s.exec(toolName) ?? [];
  const known = knownAction(toolName, params);
  return [...(known ? [known] : []), { type: "tool", server, name, input: params }];
}

function knownAction(toolName: string, params: Params): Action | undefined {
  // OpenClaw drops an @ before a path, and takes `~` for the home directory.
  const path = (): string => expandHome(textOf(params, "path", "file_path").replace(/^@/, ""));
  switch (toolName) {
    case "read":
      return { type: "read", path: path() };
    case "write":
      return { type: "write", path: path(), content: textOf(params, "content") };
    case "edit": {
      const edits: Params[] = Array.isArray(params.edits) ? params.edits : [params];
      return { type: "edit", path: path(), edits: edits.map(editOf) };
    }
    case "apply_patch":
      return { type: "patch", patch: textOf(params, "input") };
    case "web_fetch":
      return { type: "fetch", urls: [textOf(params, "url")] };
    case "web_search":
      return { type: "search", query: textOf(params, "query") };
    default:
      return undefined;
  }
}

function editOf(edit: Params): { oldText: string; newText: string } {
  return { oldText: textOf(edit, "oldText", "old_string"), newText: textOf(edit, "newText", "new_string") };
}

/** The parameter that goes by one of these names. Two that differ are refused, since either might be the one used. */
function textOf(params: Params, ...names: string[]): string {
  const [value, ...others] = new Set(names.map((name) => params[name]).filter((given) => given !== undefined));
  if (typeof value !== "string" || others.length > 0) throw new Error(`the call needs one ${names[0]}, as text`);
  return value;
}
