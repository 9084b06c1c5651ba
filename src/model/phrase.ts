/** Words for people. Literal parts came from a command or a file, and must be shown inert. */
export type Phrase = { text: string; literal?: true }[];

/** Builds a phrase from a template: strings put into it are literal, and phrases are kept as they are. */
export function phrase(plain: TemplateStringsArray, ...values: (string | Phrase)[]): Phrase {
  const parts = plain.flatMap((text, index): Phrase => {
    const value = values[index] ?? [];
    return [{ text }, ...(typeof value === "string" ? [{ text: value, literal: true as const }] : value)];
  });
  return parts.filter((part) => part.text !== "");
}

/** A phrase as one line of text, with its literal parts between backticks. */
export function phraseText(words: Phrase): string {
  return words.map((part) => (part.literal ? `\`${part.text}\`` : part.text)).join("");
}
