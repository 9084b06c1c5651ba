/** Words for people. Literal parts came from a command or a file, and must be shown inert. */
export type Phrase = { text: string; literal?: true }[];

/** Builds a phrase from a template: strings put into it are literal, and phrases are kept as they are. */
export function phrase(plain: TemplateStringsArray, ...values: (string | Phrase)[]): Phrase {
  const parts: Phrase = [];
  for (const [index, text] of plain.entries()) {
    const value = values[index] ?? [];
    parts.push({ text });
    if (typeof value === "string") parts.push({ text: value, literal: true });
    else for (const part of value) parts.push(part);
  }
  return parts.filter((part) => part.text !== "");
}

/** A phrase as one line of text, with its literal parts between backticks. */
export function phraseText(words: Phrase): string {
  return words.map((part) => (part.literal ? `\`${part.text}\`` : part.text)).join("");
}
