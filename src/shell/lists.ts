// The analyser writes its lists as strings, with spaces between the words.

export const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));

/** The source of a pattern that matches any of these words, which may be patterns themselves. */
export const eitherOf = (words: string): string => `(${words.trim().split(/\s+/).join("|")})`;

export const anyOf = (words: string): RegExp => new RegExp(`^${eitherOf(words)}$`);

/** Keeps what is made of each of the table's strings. Text from a command must not come here, since nothing is dropped. */
export function parsedOnce<T>(parse: (text: string) => T): (text: string) => T {
  const parsed = new Map<string, T>();
  return (text) => {
    const result = parsed.get(text) ?? parse(text);
    parsed.set(text, result);
    return result;
  };
}
