// PostgreSQL refuses a NUL in text, and SQLite's driver cuts the text there, but a denial's reason can hold one. So it is
// stored as two characters, of which the first is one that Unicode keeps out of all text. Where that one comes all the
// same, it is doubled.
const ESCAPE = "\uffff";

export function escapeNul(value: unknown): unknown {
  if (typeof value !== "string" || !(value.includes("\0") || value.includes(ESCAPE))) return value;
  return value.replaceAll(ESCAPE, ESCAPE + ESCAPE).replaceAll("\0", `${ESCAPE}0`);
}

export function unescapeNul(value: unknown): unknown {
  if (typeof value !== "string" || !value.includes(ESCAPE)) return value;
  return value.replace(/\uffff([0\uffff])/g, (_, escaped) => (escaped === "0" ? "\0" : ESCAPE));
}

export function unescapeRow(row: Record<string, unknown>): Record<string, unknown> {
  for (const column in row) row[column] = unescapeNul(row[column]);
  return row;
}
