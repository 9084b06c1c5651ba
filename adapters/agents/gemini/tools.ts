// Gemini CLI's tools as sayso's actions.
import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Action } from "../../../src/protocol/posts.js";
import { editAction, globAction } from "../hook/actions.js";
import type { Payload } from "../hook/payload.js";

/** The tools of its own that it asks about, and that sayso's policy file leaves to the hook, as it does MCP tools. */
const PROMPTING_TOOLS = ["write_file", "replace", "web_fetch"];
export const SILENT_TOOLS = ["read_file", "list_directory", "glob", "grep_search", "google_web_search"];
export const HOOKED_TOOLS = [...PROMPTING_TOOLS, ...SILENT_TOOLS, "exit_plan_mode", "mcp_.*"].join("|");

/** Undefined for a tool that sayso does not know. */
export function actionOf(payload: Payload): Action | undefined {
  const name = payload.required("tool_name");
  const input = payload.value("tool_input") ?? {};
  if (name.startsWith("mcp_")) {
    const server = payload.required("mcp_context.server_name");
    return { type: "tool", server, name: payload.required("mcp_context.tool_name"), input };
  }
  const file = (): string => payload.required("tool_input.file_path");
  const directory = (): string => resolve(payload.cwd(), payload.optional("tool_input.dir_path") ?? ".");
  switch (name) {
    case "write_file":
      return { type: "write", path: file(), content: payload.text("tool_input.content") };
    case "replace":
      return editAction(payload, file(), "allow_multiple");
    case "read_file":
      return { type: "read", path: file() };
    case "list_directory":
    case "grep_search":
      return { type: "read", path: directory() };
    case "glob":
      return globAction(directory(), payload.required("tool_input.pattern"));
    case "web_fetch": {
      const prompt = payload.optional("tool_input.prompt");
      const urls = [payload.optional("tool_input.url") ?? [], urlsIn(prompt ?? "")].flat();
      return urls.length > 0 ? { type: "fetch", urls, prompt } : { type: "tool", name, input };
    }
    case "google_web_search":
      return { type: "search", query: payload.required("tool_input.query") };
    case "exit_plan_mode": {
      const plan = join(plansDir(payload), basename(payload.required("tool_input.plan_filename")));
      return { type: "plan", plan: readFileSync(plan, "utf8") };
    }
    default:
      return undefined;
  }
}

/** Whether Gemini CLI asks about it in its default mode. It writes its own plans without asking. */
export function wouldPrompt(action: Action, payload: Payload): boolean {
  if (action.type !== "write" && action.type !== "edit") return action.type !== "read" && action.type !== "search";
  const isPlan = payload.unlessMalformed(plansDir) === dirname(resolve(payload.cwd(), action.path));
  return !isPlan;
}

/** The transcript is in `<the project's folder>/chats`. */
function plansDir(payload: Payload): string {
  return resolve(payload.required("transcript_path"), "../..", payload.required("session_id"), "plans");
}

/** The addresses stand in prose, whose punctuation is no part of them. */
function urlsIn(prompt: string): string[] {
  const words = prompt.split(/\s+|(?=https?:\/\/)/i).filter((word) => word.includes("://"));
  return words.map((word) => word.replace(/[.,;:!?)\]>"'`]{1,8}$/, ""));
}
