export interface Part {
  text: string;
  code?: boolean;
}

export const NEWLINE: Part = { text: "\n" };

export const chars = (text) => [...String(text)].length;

export const urlsIn = (text: string) => text.match(/https?:\/\/[^\s<>|)]+/g) ?? [];

/** What a reader sees, and which of it is inside code. */
export function view(parts: Part[]) {
  const join = (some: Part[]) =>
    some
      .map((part) => part.text)
      .join("")
      .trim();
  return {
    text: join(parts),
    code: parts.filter((part) => part.code).map((part) => part.text),
    prose: join(parts.filter((part) => !part.code)),
  };
}

/** Splits markup at the matches of `code`, whose first group to match is the code. A match with none is an escape. */
export function splitCode(source: string, code: RegExp): Part[] {
  const parts: Part[] = [];
  let at = 0;
  for (const match of source.matchAll(code)) {
    const inner = match.slice(1).find((group) => group !== undefined);
    if (inner === undefined) continue;
    parts.push({ text: source.slice(at, match.index) }, { text: inner, code: true });
    at = match.index + match[0].length;
  }
  return [...parts, { text: source.slice(at) }].filter((part) => part.text);
}
