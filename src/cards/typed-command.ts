// A shell command as it was meant, from what a phone's keyboard and a chat have made of it.

const FENCED = /^```(?:(?:sh|bash|zsh|shell)?\n)?((?:(?!```).)*)```$/s;
const IN_BACKTICKS = /^`([^`]*)`$/;

/** What the shell already takes as text comes first, so that nothing in it is changed. */
const KEPT = String.raw`\\.|'[^']*'|"(?:\\.|[^"\\])*"`;
/** A closing single quote is an apostrophe if a letter follows it. */
const CURLED = String.raw`[“”„«](?<double>[^“”„«»"]*)[“”»"]|[‘‚](?<single>[^'‘]*?)[’'‘](?!\p{L})`;
const TOKEN = new RegExp(String.raw`${KEPT}|${CURLED}|(?<dashes>(?<!\S)—)|(?<space>\u00a0)`, "gsu");
const STILL_CURLED = /[“”„«»‘’‚]|(?<!\S)[\u2010-\u2015\u2212]/;

/** The command runs with no further card, so what could be read in two ways gets a hint in its place. */
export function typedCommand(typed: string): { command: string } | { hint: string } {
  const [, fenced] = FENCED.exec(typed) ?? [];
  const text = (fenced ?? IN_BACKTICKS.exec(typed)?.[1] ?? typed).trim();
  if (text === "") return { hint: "Put the whole command after instead." };
  if (fenced === undefined && text.includes("`")) {
    return { hint: "After instead, put only the command. For a substitution in it, write $(…) and no backticks." };
  }
  // A here-document's body is text as well, and only a parser can tell where that ends.
  if (text.includes("<<") && text.includes("\n")) return { command: text };
  const command = text.replace(TOKEN, (kept, double?: string, single?: string, dashes?: string, space?: string) => {
    if (double !== undefined) return `"${double}"`;
    if (single !== undefined) return `'${single}'`;
    return dashes ? "--" : space ? " " : kept;
  });
  return STILL_CURLED.test(command.replace(new RegExp(KEPT, "gs"), "x"))
    ? { hint: "The command has a curly quote or a long dash that could be meant in two ways. Type plain ones." }
    : { command };
}
