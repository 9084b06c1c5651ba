// Limits on a body's shape. A limit on its size is not enough: each value takes memory once it is parsed, and a schema's
// complaint about a wrong one takes far more.
import { SaysoError } from "../base/error.js";

// These leave room for all the facts that a machine may send, and for a tool's input that is as large as an action may be.
const MAX_DEPTH = 128;
const MAX_VALUES = 500_000;
const MAX_CONTAINERS = 100_000;
const MAX_KEYS = 150_000;

/** The most that a schema is handed. The largest edit has 4,003. */
const MAX_CHECKED_VALUES = 10_000;
/** Fields that may be large, since no schema complains of each value in them: a tool's input, and the facts. */
const BULK_FIELDS = new Set(["input", "disk", "branches", "files"]);

/** About what an object, a list or a key takes in memory. */
const ENTRY_BYTES = 64;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,:[]{}');

function overLimit(what: string, limit: number, unit: string): SaysoError {
  return new SaysoError("bad_request", `${what} is over the limit of ${limit.toLocaleString("en")} ${unit}`);
}

/** Counts the punctuation of JSON text, which takes no memory. Whether it is JSON at all is for the parser to say. */
export function assertParsable(bytes: Buffer): void {
  let [depth, containers, keys, values] = [0, 0, 0, 1];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfText(bytes, at);
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (++depth > MAX_DEPTH) throw overLimit("the body", MAX_DEPTH, "levels of nesting");
      if (++containers > MAX_CONTAINERS) throw overLimit("the body", MAX_CONTAINERS, "objects and lists");
    }
    if (byte === COLON && ++keys > MAX_KEYS) throw overLimit("the body", MAX_KEYS, "keys");
    if (byte === COMMA && ++values > MAX_VALUES) throw overLimit("the body", MAX_VALUES, "values");
  }
}

/** The place of the quote that closes the one at `start`. */
function endOfText(bytes: Buffer, start: number): number {
  let at = start + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at;
}

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** For a value that a schema is about to read. `place` names it in the error. */
export function assertCheckable(value: unknown, place: string): void {
  let count = 0;
  const visit = (inner: unknown): void => {
    if (!isContainer(inner)) return;
    const members = Array.isArray(inner) ? inner : Object.keys(inner);
    count += members.length;
    if (count > MAX_CHECKED_VALUES) throw overLimit(place, MAX_CHECKED_VALUES, "keys and items");
    if (Array.isArray(inner)) inner.forEach(visit);
    else for (const key of members) if (!BULK_FIELDS.has(key)) visit(inner[key]);
  };
  visit(value);
}

/** About how much more memory a parsed value takes than its text. */
export function overheadBytes(value: unknown): number {
  if (!isContainer(value)) return 0;
  const members = Object.values(value);
  const own = ENTRY_BYTES * (Array.isArray(value) ? 1 : 1 + members.length);
  return members.reduce((sum: number, member) => sum + overheadBytes(member), own);
}
