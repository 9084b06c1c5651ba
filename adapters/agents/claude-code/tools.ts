// Claude Code's tools as sayso's actions.
import { resolve } from "node:path";
import { expandHome } from "../../../src/base/state-dir.js";
import type { Action, CommandRequest, Question } from "../../../src/protocol/posts.js";
import { editAction, fromPowerShell, globAction, mcpAction, toolAction } from "../hook/actions.js";
import type { Payload } from "../hook/payload.js";

/** Undefined for a tool that runs no command. */
export function commandOf(payload: Payload): CommandRequest | undefined {
  const name = payload.required("tool_name");
  // Monitor takes either a command for bash or a WebSocket to watch.
  if (name === "Monitor" && payload.flag("tool_input.command")) return payload.shellRequest(name);
  const request = payload.shellRequest("PowerShell");
  return request ? { ...request, command: fromPowerShell(request.command) } : payload.shellRequest("Bash");
}

/** Whether a tool that sayso does not know is handed something to run. It then needs a rule or a card in every mode. */
export function runsCode(payload: Payload): boolean {
  const name = payload.required("tool_name");
  // A workflow's script only starts subagents, whose own calls come to the hook.
  if (name === "Workflow" || name.startsWith("mcp__")) return false;
  return ["command", "code", "script"].some((field) => payload.flag(`tool_input.${field}`));
}

/** Undefined for a tool that sayso does not know. */
export function actionOf(payload: Payload): Action | undefined {
  // Claude Code takes `~` for the home directory, and must be judged on the path that it will really use.
  const path = (field: string): string => expandHome(payload.required(`tool_input.${field}`));
  const searched = (): string => resolve(payload.cwd(), expandHome(payload.optional("tool_input.path") ?? "."));
  switch (payload.required("tool_name")) {
    case "Edit":
      return editAction(payload, path("file_path"), "replace_all");
    case "Write":
      return { type: "write", path: path("file_path"), content: payload.text("tool_input.content") };
    case "NotebookEdit":
      return { type: "edit", path: path("notebook_path"), edits: [cellEdit(payload)] };
    case "Read":
      return { type: "read", path: path("file_path") };
    case "Grep":
      return { type: "read", path: searched() };
    case "Glob":
      return globAction(searched(), path("pattern"));
    case "WebFetch":
      return {
        type: "fetch",
        urls: [payload.required("tool_input.url")],
        prompt: payload.optional("tool_input.prompt"),
      };
    case "WebSearch":
      return { type: "search", query: payload.required("tool_input.query") };
    case "AskUserQuestion":
      return { type: "question", questions: payload.items("tool_input.questions").map(questionOf) };
    case "ExitPlanMode":
      return { type: "plan", plan: payload.required("tool_input.plan") };
    case "Monitor":
      return toolAction(payload);
    default:
      return runsCode(payload) ? toolAction(payload) : mcpAction(payload);
  }
}

/** The call does not hold the cell's old text, so the cell's name stands for it. */
function cellEdit(payload: Payload): { oldText: string; newText: string } {
  const id = payload.optional("tool_input.cell_id");
  const mode = payload.optional("tool_input.edit_mode");
  const cell = `[cell ${id ?? "0"}]\n`;
  if (mode === "delete") return { oldText: cell, newText: "" };
  const source = payload.text("tool_input.new_source");
  if (mode !== "insert") return { oldText: cell, newText: source };
  return id ? { oldText: cell, newText: cell + source } : { oldText: "", newText: source };
}

function questionOf(item: Payload): Question {
  return {
    question: item.required("question"),
    header: item.optional("header"),
    multiple: item.flag("multiSelect"),
    options: item
      .items("options")
      .map((option) => ({ label: option.required("label"), description: option.optional("description") })),
  };
}
