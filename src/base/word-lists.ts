// Long lists are written as strings, with white space between the words.

export const words = (list = ""): string[] => list.match(/\S+/g) ?? [];

export const setOf = (list: string): Set<string> => new Set(words(list));

/** The source of a pattern that matches any of these words, which may be patterns themselves. */
export const eitherOf = (list: string): string => `(${words(list).join("|")})`;

export const anyOf = (list: string, flags?: string): RegExp => new RegExp(`^${eitherOf(list)}$`, flags);

/** Keeps what is made of each list. Text from a command must not come here, since nothing is dropped. */
export function parsedOnce<T>(parse: (text: string) => T): (text: string) => T {
  const parsed = new Map<string, T>();
  return (text) => {
    const result = parsed.get(text) ?? parse(text);
    parsed.set(text, result);
    return result;
  };
}
