// OpenCode's tools as sayso's actions. By default OpenCode edits and fetches without asking, so sayso judges those in
// full. It only screens a web search, and a read of what OpenCode is there to read.
import { basename, isAbsolute, join, resolve } from "node:path";
import type { Action, ActionRequest, Question } from "../../../src/protocol/posts.js";
import { toolAction } from "../hook/actions.js";
import type { Payload } from "../hook/payload.js";
import { isEverydayRead } from "../plugins/everyday-reads.js";
import { type OwnRule, ruleFor, singlesOut } from "./own-rules.js";

/** These touch nothing by themselves. A subagent's calls come to the hook, and a question comes as a dialog. */
const INERT_TOOLS = [
  "task",
  "skill",
  "todowrite",
  "question",
  "plan_exit",
  "invalid",
  "list_mcp_resources",
  "list_mcp_resource_templates",
];
/** OpenCode asks before it reads these. */
const ENV_FILE = /\.env(\.(?!example$).*)?$/;

export const ownRulesOf = (payload: Payload): OwnRule[] => (payload.value("own_rules") ?? []) as OwnRule[];

export function requestFor(payload: Payload): ActionRequest | undefined {
  const tool = payload.required("tool_name");
  if (INERT_TOOLS.includes(tool)) return undefined;
  const action = actionOf(payload);
  const isEveryday = action.type === "search" || (action.type === "read" && isThereToRead(action.path, payload));
  // Where OpenCode would ask, a full verdict can answer its dialog.
  const screen = isEveryday && ruleFor(ownRulesOf(payload), tool, "*")?.action !== "ask";
  return { ...payload.origin(), action, screen };
}

export function actionOf(payload: Payload): Action {
  // OpenCode expands no `~`, and leaves an absolute path's `..` to the disk.
  const located = (path: string): string => (isAbsolute(path) ? path : resolve(payload.cwd(), path));
  const file = (): string => located(payload.required("tool_input.filePath"));
  switch (payload.required("tool_name")) {
    case "read":
    case "lsp":
      return { type: "read", path: file() };
    // A glob's pattern only filters what is below the directory.
    case "glob":
    case "grep":
      return { type: "read", path: located(payload.optional("tool_input.path") ?? ".") };
    case "write":
      return { type: "write", path: file(), content: payload.text("tool_input.content") };
    case "edit": {
      const [oldText, newText] = [payload.text("tool_input.oldString"), payload.text("tool_input.newString")];
      return { type: "edit", path: file(), edits: [{ oldText, newText, all: payload.flag("tool_input.replaceAll") }] };
    }
    case "apply_patch":
      return { type: "patch", patch: payload.required("tool_input.patchText") };
    case "webfetch":
      return { type: "fetch", urls: [payload.required("tool_input.url")] };
    case "websearch":
      return { type: "search", query: payload.required("tool_input.query") };
    case "question":
      return { type: "question", questions: payload.items("tool_input.questions").map(questionOf) };
    default:
      return mcpActionOf(payload) ?? toolAction(payload);
  }
}

/** OpenCode names an MCP tool `<server>_<tool>`. A name that two servers could have given is left whole. */
function mcpActionOf(payload: Payload): Action | undefined {
  const name = payload.required("tool_name");
  const input = payload.value("tool_input") ?? {};
  if (name === "read_mcp_resource") return { type: "tool", server: payload.required("tool_input.server"), name, input };
  const [server, another] = payload
    .texts("mcp_servers")
    .filter((one) => name.startsWith(`${one.replace(/[^\w-]/g, "_")}_`));
  return server && !another ? { type: "tool", server, name: name.slice(server.length + 1), input } : undefined;
}

function questionOf(item: Payload): Question {
  const options = item.flag("options.0") ? item.items("options") : [];
  return {
    question: item.required("question"),
    header: item.optional("header"),
    multiple: item.flag("multiple"),
    options: options.map((option) => ({
      label: option.required("label"),
      description: option.optional("description"),
    })),
  };
}

/** Besides its project, it may read the directories that its rules open by name, as they do a skill's. */
function isThereToRead(path: string, payload: Payload): boolean {
  const isOpen = (real: string): boolean =>
    singlesOut(ruleFor(ownRulesOf(payload), "external_directory", join(real, "*")), "allow");
  return !ENV_FILE.test(basename(path)) && isEverydayRead(path, [payload.cwd(), payload.required("worktree")], isOpen);
}
