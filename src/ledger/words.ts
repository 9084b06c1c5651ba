// Searching word by word. The console's page uses this too, so it imports nothing from Node.
import { visibleLine } from "../base/visible.js";

/**
 * Text as it is shown, in one letter case. Going through both cases makes ß equal ss and ς equal σ, and the dot that is
 * then left of a Turkish İ is dropped. So are backticks, which a page shows as a change of font.
 */
function fold(text: string): string {
  return visibleLine(text).normalize("NFKC").toLowerCase().toUpperCase().replaceAll("I\u0307", "I").replaceAll("`", "");
}

export function wordsOf(search: string): string[] {
  return [...new Set(search.split(/\s+/).map(fold))].filter((word) => word !== "");
}

/** Whether each of the words, which come from `wordsOf`, is somewhere in the texts. */
export function holdsWords(words: readonly string[], texts: readonly (string | undefined)[]): boolean {
  const folded = fold(texts.join(" "));
  return words.every((word) => folded.includes(word));
}
