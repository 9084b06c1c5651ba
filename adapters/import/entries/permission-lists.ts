// Claude Code and Cursor both keep lists of entries such as `Read(.env)` under `permissions`, and read them differently.
import { basename } from "node:path";
import type { Omitted } from "../conversion.js";

const SIGNS = {
  "claude-code": /^(Bash|Edit|MultiEdit|NotebookEdit|WebSearch|Skill|Task|Agent)\b|^mcp__|^\w+\(\/\//,
  cursor: /^(Shell|Mcp)\(/,
};

/** Whether the JSON could be this agent's. A file with the signs of both, or of neither, could be either's. */
export function couldBe(agent: keyof typeof SIGNS, { permissions }: Record<string, unknown>, file: string): boolean {
  if (typeof permissions !== "object" || permissions === null || Array.isArray(permissions)) return false;
  const entries = Object.values(permissions).flat().map(String);
  const isCursors = entries.some((entry) => SIGNS.cursor.test(entry.trim()));
  const isClaudes =
    entries.some((entry) => SIGNS["claude-code"].test(entry.trim())) ||
    // These are too weak to tell against a sign of Cursor's.
    (!isCursors &&
      (entries.length === 0 ||
        entries.some((entry) => entry.startsWith("WebFetch(domain:")) ||
        ["ask", "defaultMode"].some((key) => key in permissions) ||
        basename(file).includes("settings")));
  return agent === "cursor" ? isCursors || !isClaudes : isClaudes || !isCursors;
}

/** `content` is what the parentheses hold. It is found in spite of a stray space, a missing `)` or a remark after it. */
export function splitEntry(entry: string): { tool: string; content?: string; isWellFormed: boolean } {
  const [, tool = "", rest = ""] = /^([^(\s]*)(.*)$/s.exec(entry) ?? [];
  const content = rest === "" ? "" : (/^\s*\(([^()]*)\)[^()]*$/.exec(rest) ?? /^\s*\((.*?)\)?$/s.exec(rest))?.[1];
  return { tool, content, isWellFormed: /^(\(.*\))?$/s.test(rest) };
}

export function unreadKeys(keys: string[], agent: string): Omitted[] {
  return keys.map((key) => {
    // A misspelt list of deny rules was meant to limit something.
    const list = /^\s*(den(y|ie)|ask|block)/i.test(key) ? "denylist" : undefined;
    return { agent, list, source: `permissions.${key}`, why: "only allow, ask and deny are read" };
  });
}
