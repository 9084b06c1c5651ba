// Copilot CLI. It gives some of its tools Claude Code's names, but keeps their inputs.
import { dirname, join, resolve } from "node:path";
import { expandHome, homeDir } from "../../../src/base/state-dir.js";
import { fromPowerShell, globAction } from "../hook/actions.js";
import { preToolUse, type Reply, SILENCE } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { settingsText } from "../hook/settings-text.js";
import { findAgentProcess } from "../parking/agent-process.js";
import { type Deed, fieldAmong, type Guest } from "./guest.js";

const HARMLESS = [
  ...["read_bash", "stop_bash", "list_bash", "Agent", "read_agent", "list_agents", "write_agent", "skill", "Skill"],
  ...["sql", "session_store_sql", "fetch_copilot_cli_documentation", "report_intent", "task_complete", "TodoWrite"],
  ...["AskUserQuestion", "ask_user", "exit_plan_mode"],
];
/** The options that deny nothing. */
const PLAIN_OPTION =
  /^(-[pisr]|--(prompt|interactive|silent|model|effort|resume|continue|add-dir|yolo|banner|no-color|no-auto-update|no-ask-user|output-format|stream|log-[a-z]+|allow-[a-z-]+))(=|$)/;

export const copilot: Guest = {
  title: "Copilot CLI",

  tidy: (payload) =>
    payload.optional("hookName") === "permissionRequest"
      ? payload.with({ hook_event_name: "PermissionRequest" })
      : payload,

  deedOf(payload) {
    const name = payload.required("tool_name");
    switch (name) {
      case "Bash":
        return payload.shellRequest(name);
      case "PowerShell":
      case "powershell":
        return { command: fromPowerShell(payload.required("tool_input.command")) };
      case "write_bash":
        return { command: payload.required("tool_input.input"), purpose: "typed into a running command" };
      case "Write":
      case "Edit":
      case "apply_patch":
        return changeOf(payload);
      case "Read":
        return { type: "read", path: fileOf(payload) };
      case "Grep":
        return { type: "read", path: searchedIn(payload) };
      case "Glob":
        return globAction(searchedIn(payload), payload.required("tool_input.pattern"));
      case "WebFetch":
        return { type: "fetch", urls: [payload.required("tool_input.url")] };
      case "WebSearch":
        return { type: "search", query: payload.required("tool_input.query") };
      default:
        return HARMLESS.includes(name) ? "harmless" : undefined;
    }
  },

  // An allow skips its own deny rules too, so where it may have any, its own approvals follow sayso's.
  allow: (_answer, pid) => (mayDeny(pid) ? SILENCE : decision("allow", "allowed by sayso")),
  // With status 2 the model would not be told why.
  deny: (message) => decision("deny", message),
  pass: SILENCE,
};

function decision(permissionDecision: "allow" | "deny", permissionDecisionReason: string): Reply {
  const nested = preToolUse(permissionDecision, permissionDecisionReason);
  return { status: 0, stdout: { permissionDecision, permissionDecisionReason, ...nested } };
}

function fileOf(payload: Payload): string {
  return expandHome(payload.required(fieldAmong(payload, "path", "file_path")));
}

/** All of its tools that change files arrive as Edit or Write, and are told apart by their input. */
function changeOf(payload: Payload): Deed {
  const input = payload.value("tool_input");
  const patch = typeof input === "string" ? input : payload.optional(fieldAmong(payload, "input", "patch"));
  if (patch !== undefined) return { type: "patch", patch };
  const path = fileOf(payload);
  if (payload.optional("tool_input.command") === "view") return { type: "read", path };
  if (payload.required("tool_name") === "Write" || payload.value("tool_input.file_text") !== undefined) {
    return { type: "write", path, content: payload.text("tool_input.file_text") };
  }
  const [oldText = "", newText = ""] = ["old_str", "new_str"].map((field) => payload.optional(`tool_input.${field}`));
  return { type: "edit", path, edits: [{ oldText, newText }] };
}

/** A search may name several places. It is judged as one of the directory that holds them all. */
function searchedIn(payload: Payload): string {
  const places = payload
    .texts(fieldAmong(payload, "paths", "path"))
    .map((path) => resolve(payload.cwd(), expandHome(path)));
  let common = places[0] ?? payload.cwd();
  while (!places.every((place) => `${place}/`.startsWith(join(common, "/")))) common = dirname(common);
  return common;
}

/** Whether its command line or its settings may hold a deny rule. Where that cannot be told, the answer is yes. */
function mayDeny(pid: number): boolean {
  try {
    const words = findAgentProcess(pid, "copilot")?.words;
    if (!words || words.some((word) => /^--?[a-zA-Z]/.test(word) && !PLAIN_OPTION.test(word))) return true;
    const home = process.env.COPILOT_HOME || join(homeDir(), ".copilot");
    const project = join(process.env.COPILOT_PROJECT_DIR ?? ".", ".github", "copilot");
    const files = [
      ...["config.json", "settings.json", "permissions-config.json"].map((name) => join(home, name)),
      ...["settings.json", "settings.local.json"].map((name) => join(project, name)),
    ];
    return files.some((file) => /"den(y|ied)\w*"\s*:(?!\s*\[\s*\])/.test(settingsText(file)));
  } catch {
    return true;
  }
}
