import { QUOTED, splitWords } from "../../src/policy/shorthand.js";
import { isHarmless } from "../../src/shell/syntax/variables.js";

/** Stands for a wildcard, so that a literal `*` can be told from one. No command holds it. */
export const ANY = "\0";

/** What is between the parentheses of `Bash(...)`. Claude Code matches it against a command's text. */
export interface Pattern {
  /** Without its escapes, and without a final `:*` or ` *`. */
  text: string;
  /** Whether it had such an ending, so that any further words may follow. */
  open: boolean;
  /** Undefined unless it is one program with its arguments. */
  words?: string[];
  /** Whether the shell would expand a part of it. */
  expands: boolean;
  /** Before `:*`, Claude Code takes a star literally, though its author may not have. */
  starInPrefix: boolean;
  /** Whether its final `:*` is taken as a colon and a wildcard, because a wildcard word stands before it. */
  literalColon: boolean;
}

export function readPattern(content: string): Pattern {
  const plain = content.replace(/\\([()\\])/g, "$1").trim();
  const marked = (plain || "*").replace(/\\?\*/g, (star) => (star === "*" ? ANY : "*"));
  // In `git push * :*` and `git push *:*` the colon is a refspec's. As an ending it would leave just `git push *`.
  const literalColon = /\s\0\s*:\0$/s.test(marked);
  const open = !literalColon && [":", " "].some((before) => marked.endsWith(before + ANY));
  const text = open ? marked.slice(0, -2).trim() || ANY : marked;
  return {
    text,
    open,
    ...readCommand(text),
    starInPrefix: plain.endsWith(":*") && text.includes(ANY) && text !== ANY,
    literalColon,
  };
}

export interface LeadingVariables {
  /** The pattern after the variables. */
  pattern: Pattern;
  /** As they were written. sayso passes over these in a command. */
  harmless: string[];
  /** The others, as a rule's `env`. */
  env?: Record<string, string>;
}

/** Takes off the variables with a fixed value that a pattern begins with. */
export function splitVariables(pattern: Pattern): LeadingVariables {
  const [whole, word = ""] =
    /^([A-Za-z_]\w*=(?:[\w.,:/=+-]*|'[^'\0]*'|"[\w.,:/=*+ -]*"))\s+(?=[^\s\0])/.exec(pattern.text) ?? [];
  if (!whole) return { pattern, harmless: [] };
  const [name = "", ...parts] = (splitWords(word)?.[0]?.text ?? "").split("=");
  const value = parts.join("=");
  const text = pattern.text.slice(whole.length);
  const rest = splitVariables({ ...pattern, text, ...readCommand(text) });
  if (isHarmless(name, { text: value })) return { ...rest, harmless: [word, ...rest.harmless] };
  return { ...rest, env: { [name]: value, ...rest.env } };
}

function readCommand(text: string): Pick<Pattern, "words" | "expands"> {
  const bare = text.replace(QUOTED, "_");
  const isSimple = !/[|&;<>()`\n]|^\w+=|^[!{]/.test(bare);
  const doubleQuoted = (text.match(QUOTED) ?? []).filter((span) => span.startsWith('"'));
  return {
    words: isSimple ? splitWords(text)?.map((word) => word.text) : undefined,
    expands: /[$*?[{]|(^|\s)#/.test(bare) || doubleQuoted.some((span) => /\$[^"\s|)]|`/.test(span)),
  };
}

/** A regular expression for text with wildcards. */
export function toExpression(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(ANY, ".*");
}

/** The words before the first that has a wildcard. */
export function leadingWords(words: string[]): string[] {
  const wild = words.findIndex((word) => word.includes(ANY));
  return wild < 0 ? words : words.slice(0, wild);
}
