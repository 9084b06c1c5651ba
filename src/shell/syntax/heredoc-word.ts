// Agents pass a commit message as "$(cat <<'EOF' … EOF)". Where every shell reads that alike, it is plain text.

const OPENING = /^\$\(\s*cat <<[ ]?(['"])(\w+)\1\n/;

/** The text that a quoted substitution gives, if it has that form. `following` is the code after it. */
export function heredocWord(substitution: string, oldBash: boolean, following: () => string): string | undefined {
  const [opening, , delimiter] = OPENING.exec(substitution) ?? [];
  if (!opening || !delimiter) return undefined;
  // Inside a substitution, bash ends a heredoc at a line that merely starts with the delimiter.
  const end = substitution.indexOf(`\n${delimiter}`, opening.length - 1);
  if (end < 0 || !/^\n\s*\)$/.test(substitution.slice(end + 1 + delimiter.length))) return undefined;
  let last = end;
  while (last > opening.length && substitution[last - 1] === "\n") last--;
  const body = substitution.slice(opening.length, last);
  // Some versions join a continued line even here, which could make the delimiter out of two halves.
  if (
    `${body}\n`.includes("\\\n") &&
    (body.endsWith("\\") || `\n${body}`.replaceAll("\\\n", "").includes(`\n${delimiter}`))
  )
    return undefined;
  const runsInOldBash = oldBash && [true, false].some((comments) => escapes(body, comments, following));
  return runsInOldBash ? undefined : body;
}

/**
 * Whether macOS's bash 3.2 would take any of the text for code. It knows no heredocs while it seeks the end of a
 * substitution, and pairs quotes and parentheses instead. Whether it skips `comments` then depends on its patch level.
 */
function escapes(body: string, comments: boolean, following: () => string): boolean {
  const open = [")"];
  for (let at = 0; at < body.length; at++) {
    const char = body[at] ?? "";
    const closer = open.at(-1);
    if (char === closer) open.pop();
    else if (closer === "'") continue;
    else if (char === "\\") at++;
    else if (closer === "`") continue;
    else if (char === "$" && /[{['"]/.test(body[at + 1] ?? "")) return /\)/.test(body.slice(at) + following());
    else if (char === "`") open.push(char);
    else if (char === "(" && (closer === ")" || body[at - 1] === "$")) open.push(")");
    else if (closer === ")" && /['"]/.test(char)) open.push(char);
    else if (closer === ")" && comments && char === "#" && /\s/.test(body[at - 1] ?? " "))
      at = `${body}\n`.indexOf("\n", at);
    // The substitution has ended early, and the rest is read as between double quotes.
    if (open.length === 0) return /["`]|\$[({[]/.test(body.slice(at + 1));
  }
  // With something left open, the search goes on. If it finds no end, that is a syntax error and nothing runs.
  return open.length > 1 && following().includes(")");
}
