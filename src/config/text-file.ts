import { readFileSync } from "node:fs";
import { codeOf, messageOf, SaysoError } from "../base/error.js";

/** Decodes UTF-8 or UTF-16, with or without a byte-order mark. Anything else throws: a guess would be saved back. */
export function decodeText(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const little = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const big = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const encoding = little ? "utf-16le" : big ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const before = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0] ?? "";
    throw new Error(`line ${before.split("\n").length} is not ${encoding.toUpperCase()} text; save the file as UTF-8`);
  }
}

/** The file's text, or undefined if there is no such file. `kind` begins the error's code. */
export function readTextFile(file: string, kind: string): string | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new SaysoError(`${kind}_unreadable`, `${file}: ${messageOf(error)}`);
  }
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new SaysoError(`${kind}_invalid`, `${file}: ${messageOf(error)}`);
  }
}
