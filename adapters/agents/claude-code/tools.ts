// Claude Code's tools as sayso's actions.
import { resolve } from "node:path";
import { expandHome } from "../../../src/base/state-dir.js";
import type { Action, Question } from "../../../src/client/protocol.js";
import { editAction, globAction, mcpAction } from "../hook/actions.js";
import type { Payload } from "../hook/payload.js";

/** The tools that a deny rule or the guard could stop. Questions and plans are no business of the policy. */
export const SCREENED_TOOLS = "Edit|Write|NotebookEdit|Read|Grep|Glob|WebFetch|WebSearch|mcp__.*";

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
    default:
      return mcpAction(payload);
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
