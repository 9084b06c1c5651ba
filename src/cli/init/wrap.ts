/** Breaks lines at spaces to fit the terminal, less `margin`. An indented line is one to copy, so it stays whole. */
export function wrap(text: string, margin: number): string {
  if (!process.stdout.isTTY) return text;
  const width = Math.max((process.stdout.columns || 80) - margin, 20);
  const pieces = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g");
  return text.replace(/^\S.*$/gm, (line) => line.match(pieces)?.join("\n") ?? line);
}
