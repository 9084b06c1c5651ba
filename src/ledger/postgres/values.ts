// PostgreSQL's text cannot hold a NUL, and a denial's reason can. So it is stored as two characters, of which the first
// is one that Unicode keeps out of all text. Where that one comes all the same, it is doubled.
const ESCAPE = "\uffff";

export function toParameter(value: unknown): unknown {
  if (typeof value === "string") return value.replaceAll(ESCAPE, ESCAPE + ESCAPE).replaceAll("\0", `${ESCAPE}0`);
  if (typeof value !== "number") return value;
  // SQLite compares an integer column with any number. PostgreSQL refuses a fraction, and one that is out of range.
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Math.round(value), Number.MAX_SAFE_INTEGER));
}

export function fromColumn(text: string): string {
  return text.replace(/\uffff([0\uffff])/g, (_, escaped) => (escaped === "0" ? "\0" : ESCAPE));
}
