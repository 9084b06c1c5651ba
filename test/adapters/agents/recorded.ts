import { readFileSync } from "node:fs";
import { expect } from "vitest";

export const AGENTS = ["claude-code", "codex", "gemini"] as const;
export type AgentName = (typeof AGENTS)[number];

const FILES = { "claude-code": "claude-PreToolUse", codex: "codex-PreToolUse", gemini: "gemini-BeforeTool" };

export const SETTINGS = {
  "claude-code": ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
};
export const EVENTS = { "claude-code": "PreToolUse", codex: "PreToolUse", gemini: "BeforeTool" };

/** What the real program wrote to its hook for `touch ran.txt`, with some fields replaced. */
export function recorded(agent: AgentName, changes = {}, variant = "") {
  const file = new URL(`payloads/${FILES[agent]}${variant}.json`, import.meta.url);
  return JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...changes });
}

/** Status 2 with text on stderr is the one answer that all three agents take as a block. */
export function blocked(because: string) {
  return { status: 2, stdout: expect.any(String), stderr: expect.stringContaining(because) };
}

export function installedHook(settings: string, agent: AgentName) {
  return JSON.parse(settings).hooks[EVENTS[agent]].at(-1).hooks[0];
}
