// Answers PermissionRequest. Copilot CLI sends it before it has looked at its own rules, so it does not show that a
// person would be asked, and no card comes of it. But once any hook listens to it, an "allow" from PreToolUse counts
// only for commands. So PreToolUse leaves a receipt for an action that sayso has allowed, and it is allowed here again.
import { resolve } from "node:path";
import type { Action } from "../../../src/protocol/posts.js";
import { type Reply, SILENCE } from "../hook/dialect.js";
import type { HookOptions } from "../hook/options.js";
import type { Payload } from "../hook/payload.js";
import { Receipt } from "../hook/receipts.js";
import { filesOf } from "./tools.js";

/** It is a comment to bash, so nothing runs even if the turn is not ended. */
const LAST_COMMAND = "exit 1 # sayso ends the turn: ";

/** Only this event can end a turn, and no denial gets that far. So PreToolUse sends this on in a command's place. */
export const lastCommand = (message: string): string => LAST_COMMAND + JSON.stringify(message);

export function answerPrompt(payload: Payload, options: HookOptions): Reply {
  const command = payload.value("toolName") === "bash" ? payload.optional("toolInput.command") : undefined;
  if (command?.startsWith(LAST_COMMAND)) {
    const message = String(JSON.parse(command.slice(LAST_COMMAND.length)));
    return { status: 0, stdout: { behavior: "deny", message, interrupt: true } };
  }
  const subject = command === undefined ? subjectOfPrompt(payload) : undefined;
  return subject && receiptFor(subject, payload, options).exists()
    ? { status: 0, stdout: { behavior: "allow" } }
    : SILENCE;
}

/** One for each prompt that the action will bring. A patch brings one for each of its files. */
export function receiptsFor(action: Action, payload: Payload, options: HookOptions): Receipt[] {
  const subjects = [
    ...filesOf(action).map((path) => `file ${resolve(payload.cwd(), path)}`),
    ...(action.type === "fetch" ? action.urls.map((url) => `url ${url}`) : []),
    ...(action.type === "tool" ? [`tool ${action.name}`] : []),
  ];
  return subjects.map((subject) => receiptFor(subject, payload, options));
}

function subjectOfPrompt(payload: Payload): string {
  const name = payload.required("toolName");
  if (name === "edit") return `file ${resolve(payload.cwd(), payload.required("toolInput.file_path"))}`;
  // PreToolUse spells an MCP tool with a dash after its server.
  if (name.includes("/")) return `tool ${name.replace("/", "-")}`;
  const url = payload.value("toolInput.url");
  return typeof url === "string" ? `url ${url}` : `tool ${name}`;
}

const receiptFor = (subject: string, payload: Payload, options: HookOptions): Receipt =>
  new Receipt(options, "copilot", "allowed", payload.optional("session_id"), subject);
