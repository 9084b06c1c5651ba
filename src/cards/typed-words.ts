// A typed message as words, with what phones and chats add to them taken off.

const DASHES = /[\u2010-\u2015\u2212]|--/g;
export const MENTION = /^(?:@[\w.-]+|<@[!&]?\w+(?:\|[^>]*)?>)[:,]?$/;
export const VERB = /^([/!]?)(approve|deny|reject)(?:@\w+)?$/;
export const isId = (word: string | undefined): word is string => /^(?=.*\d)[a-z0-9]{6}$/.test(word ?? "");
/** Where other words may stand too, as in a reason, only the very form that ids are given counts. */
export const isExactId = (word: string | undefined): word is string =>
  /^[a-hjkmnp-z][2-9][a-hjkmnp-z2-9]{4}$/.test(word ?? "");
/** What people put between a command and their own words. A dash on a new line begins a list. */
const SEPARATOR = /^[ \t]*[-\u2010-\u2015:,.]{1,2}(?=\s|$)/;

/** A word as it was typed, and as it is compared. */
export interface Word {
  typed: string;
  plain: string;
  /** All that was typed after the word before it, with its spaces and line breaks. */
  onwards: string;
}

export function wordsOf(text: string): Word[] {
  let end = 0;
  return text
    .split(/\s+/)
    .flatMap((typed) =>
      typed.toLowerCase().replace(/,$/, "").split(",").every(isExactId) ? typed.split(/(?<=,)/) : typed,
    )
    .map((typed) => {
      const plain = typed
        .toLowerCase()
        .replace(/[`\u200b-\u200d\ufeff]/g, "")
        .replace(DASHES, "-");
      const onwards = text.slice(end);
      end = text.indexOf(typed, end) + typed.length;
      // Phones add a full stop, and people put a dash or a colon between the parts.
      return { typed, plain: plain.replace(/^-(?!\d)|[-.,:]$/g, ""), onwards };
    })
    .filter((word) => word.typed !== "");
}

/** The words as they were written, less what sets them off from the command. */
export function ownWords([first]: Word[]): string {
  return first?.onwards.replace(SEPARATOR, "").trim() ?? "";
}

export function skipBlank(words: Word[]): Word[] {
  const first = words.findIndex((word) => word.plain !== "");
  return first < 0 ? [] : words.slice(first);
}

/** The words of a message, after any mention that it begins with. */
export function wordsAfterMention(text: string): Word[] {
  const words = skipBlank(wordsOf(text));
  return MENTION.test(words[0]?.plain ?? "") ? words.slice(1) : words;
}
