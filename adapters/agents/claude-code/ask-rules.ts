// Claude Code does not say why it asks. Its settings show whether an ask rule of its own would, whatever sayso grants.
import { settingIn } from "../hook/settings-text.js";
import { settingsTexts } from "./sandbox.js";

/** A rule that this misses still gets its card, after the first. One that it wrongly finds costs a card its grants. */
export function hasAskRuleFor(command: string, projectDir: string, pid: number): boolean {
  const rules = settingsTexts(projectDir, pid).flatMap((text) => settingIn([text], "permissions", "ask") ?? []);
  const parts = command.split(/[;&|\n()`]/).map((part) => part.trim().replace(/^(?:\w+=\S* +)+/, ""));
  return rules.some((rule) => {
    const pattern = rule === "Bash" ? "*" : /^Bash\((.*)\)$/s.exec(String(rule))?.[1]?.replace(/:\*$/, " *");
    // A final ` *` also matches the words before it alone.
    return pattern !== undefined && parts.some((part) => matches(pattern, part) || matches(pattern, `${part} `));
  });
}

function matches(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined || !text.startsWith(first)) return pattern === text;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.slice(at).endsWith(last);
}
