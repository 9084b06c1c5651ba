// Where agent programs keep their own files. The judge and confinement take all that they know of that from here.
import { eitherOf, words } from "../base/word-lists.js";

/** These keep a project's settings in a folder of their own name at its root, such as `.claude`. */
const WITH_OWN_FOLDER = "claude codex gemini cursor opencode pi";

/** The files that hold an agent's permissions, hooks, plugins and servers. Whoever writes one can switch sayso off. */
const PLACES = String.raw`
  \.${eitherOf(`${WITH_OWN_FOLDER} copilot openclaw agents qwen cline`)}
  \.(mcp|claude)\.json
  (opencode|tui)\.jsonc?
  \.config/(opencode|cursor|copilot|github-copilot)
  \.github/(hooks|copilot|extensions|(mcp|lsp)\.json)
  \.clinerules/hooks
  (\.vscode|(Code|Code.-.Insiders|Cursor)/User)/(settings|mcp)\.json
  etc/(claude-code|codex|gemini-cli|cursor|opencode|github-copilot)
  Application.Support/(ClaudeCode|GeminiCli|opencode|Cursor/hooks\.json)`;
const SETTINGS = new RegExp(`(^|/)${eitherOf(PLACES)}(/|$)`, "i");
/** Agents keep copies of projects beside their settings. */
const WORKPLACES = /\/\.(\w+\/worktrees|openclaw\/workspace[^/]*)(?=\/|$)/gi;

/** The directories of a project in which some of those places lie among other files. */
export const SHARED_DIRECTORIES = words(".config .github .clinerules .vscode");

/** The places in home that hold agents' skills and plugins, which an agent is meant to read. */
export const AGENT_PACKAGES = words(`
  .agents/skills .claude/skills .claude/plugins/cache .codex/skills .codex/plugins/cache .gemini/skills
  .config/opencode/skill .config/opencode/skills .pi/agent/skills .pi/agent/git
  .copilot/skills .copilot/installed-plugins .cursor/skills .cursor/skills-cursor .cursor/plugins/cache`);

/** Whether a path is among an agent's settings. It must hold no `..`. */
export function isAgentSetting(path: string): boolean {
  return SETTINGS.test(path.replace(WORKPLACES, "/work"));
}

/** The folder in which an agent keeps a project's settings, going by a word of its name, as in `claude-code` or `work-pi`. */
export function settingsFolderOf(agent: string): string | undefined {
  const name = agent.split(/[^a-z]+/).find((word) => words(WITH_OWN_FOLDER).includes(word));
  return name && `.${name}`;
}
