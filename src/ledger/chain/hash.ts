// How an audit entry is hashed. docs/reference/evidence.md gives auditors this recipe, and stored trails depend on it.
import { hash } from "node:crypto";

/** An entry's number and its hash, which vouches for that entry and for all before it. */
export interface ChainLink {
  seq: number;
  hash: string;
}

/** What the first entry of a trail follows. */
export const ORIGIN: ChainLink = { seq: 0, hash: "0".repeat(64) };

export const linkText = (link: ChainLink): string => `${link.seq}:${link.hash}`;

export function parseLink(text: string): ChainLink | undefined {
  const [, seq, digest] = /^(\d{1,15}):([\da-f]{64})$/.exec(text) ?? [];
  return digest ? { seq: Number(seq), hash: digest } : undefined;
}

/** Covers every column but `hash`, whichever they are. One with no value is left out, so a new one changes no old hash. */
export function hashOfRow(row: object): string {
  const values = row as Record<string, unknown>;
  const sorted: Record<string, unknown> = {};
  for (const column of Object.keys(row).sort()) if (column !== "hash") sorted[column] = values[column] ?? undefined;
  return hash("sha256", JSON.stringify(sorted));
}

/** The row as both databases will give it back: they keep neither half a surrogate pair nor a fraction. */
export function asStored<Row extends object>(row: Row): Row {
  const stored = { ...row } as Record<string, unknown>;
  for (const column in stored) {
    const value = stored[column];
    if (typeof value === "string") stored[column] = value.toWellFormed();
    if (typeof value === "number") stored[column] = Math.round(value);
  }
  return stored as Row;
}

/** The row, as the one that follows the entry with the hash `prev`. */
export function chained<Row extends { seq: number }>(row: Row, prev: string): Row & { prev: string; hash: string } {
  const linked = { ...row, prev, hash: "" };
  linked.hash = hashOfRow(linked);
  return linked;
}
