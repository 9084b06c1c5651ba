import { wrapAnsi } from "fast-wrap-ansi";

/** Breaks lines at spaces to fit the terminal, less `margin`. An indented line is one to copy, so it stays whole. */
export function wrap(text: string, margin: number): string {
  if (!process.stdout.isTTY) return text;
  const width = Math.max((process.stdout.columns || 80) - margin, 20);
  return text.replace(/^\S.*$/gm, (line) => wrapAnsi(line, width));
}
