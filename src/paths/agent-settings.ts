// The files that hold an agent's permissions, hooks, plugins and servers. Whoever writes one can switch sayso off.

const PLACES = String.raw`
  \.(claude|codex|gemini|cursor|openclaw|opencode|copilot|agents|pi|qwen|cline)
  \.(mcp|claude)\.json
  opencode\.jsonc?
  \.config/(opencode|cursor|copilot|github-copilot)
  \.github/(hooks|copilot|mcp\.json)
  \.clinerules/hooks
  (\.vscode|(Code|Code.-.Insiders|Cursor)/User)/(settings|mcp)\.json
  etc/(claude-code|codex|gemini-cli|cursor|opencode)
  Application.Support/(ClaudeCode|GeminiCli|opencode|Cursor/hooks\.json)`;
const SETTINGS = new RegExp(`(^|/)(${PLACES.trim().split(/\s+/).join("|")})(/|$)`, "i");
/** Agents keep copies of projects beside their settings. */
const WORKPLACES = /\/\.(\w+\/worktrees|openclaw\/workspace[^/]*)(?=\/|$)/gi;

/** Whether a path is among an agent's settings. It must hold no `..`. */
export function isAgentSetting(path: string): boolean {
  return SETTINGS.test(path.replace(WORKPLACES, "/work"));
}
