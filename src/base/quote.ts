/** The words as one command line that bash reads back unchanged. */
export function quoteWords(words: readonly string[]): string {
  // In first place, a word with = would be an assignment.
  const isPlain = (word: string, index: number): boolean =>
    /^[\w@%+:,./=-]+$/.test(word) && (index > 0 || !word.includes("="));
  return words.map((word, index) => (isPlain(word, index) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
