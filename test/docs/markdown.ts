import { marked } from "marked";

/** Every token of a Markdown text, at any depth, in the order of reading. */
export function tokensOf(markdown: string) {
  const tokens = [];
  marked.walkTokens(marked.lexer(markdown), (token) => void tokens.push(token));
  return tokens;
}
