export interface ShorthandWord {
  text: string;
  /** Whether any of it was quoted or escaped. */
  quoted: boolean;
}

/** Finds each part of a text that is quoted or escaped. */
export const QUOTED = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs;
const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/sy;

/** Splits a rule's string form into words as a shell would. Undefined if a quote is not closed. */
export function splitWords(text: string): ShorthandWord[] | undefined {
  const words: ShorthandWord[] = [];
  let word: ShorthandWord | undefined;
  for (PIECE.lastIndex = 0; PIECE.lastIndex < text.length; ) {
    const piece = PIECE.exec(text);
    if (!piece) return undefined;
    const [, space, single, double, escaped, plain] = piece;
    if (space) {
      word = undefined;
      continue;
    }
    if (!word) {
      word = { text: "", quoted: false };
      words.push(word);
    }
    // The first word is a glob, where an escaped wildcard must stay escaped.
    const keptEscape = words.length === 1 && escaped !== undefined && "*?\\".includes(escaped) ? "\\" : "";
    word.text += keptEscape + (plain ?? single ?? escaped ?? double?.replace(/\\(["\\$`])/g, "$1"));
    word.quoted ||= plain === undefined;
  }
  return words;
}

/**
 * The inverse of `splitWords`, for people to read. Nothing is expanded in a rule, so `HEAD~1`, `a[0]` and `A=b` stay bare.
 * A shell would expand or assign those: for text that one will run, use `quoteWords`.
 */
export function joinWords(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./~^[\]-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}
