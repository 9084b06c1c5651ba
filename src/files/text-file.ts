import { chmodSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { codeOf, type ErrorCode, messageOf, SaysoError } from "../base/error.js";

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: "UTF-16LE", feff: "UTF-16BE" };

/**
 * Decodes UTF-8, or the UTF-16 that a byte-order mark announces. Bad bytes throw: the libraries that read the mark put
 * U+FFFD in their place, and that would be saved back.
 */
function decodeText(bytes: Buffer): string {
  const encoding = BYTE_ORDER_MARKS[bytes.toString("hex", 0, 2)] ?? "UTF-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const before = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0] ?? "";
    throw new Error(`line ${before.split("\n").length} is not ${encoding} text; save the file as UTF-8`);
  }
}

/** UTF-16 without its mark is valid UTF-8, so the parsers say this when they meet what it turns into. */
export const NUL_PROBLEM = "there are NUL bytes, as in UTF-16 without a byte-order mark; save the file as UTF-8";

/** The file's text, or undefined if there is no such file. `kind` begins the error's code. */
export function readTextFile(file: string, kind: string): string | undefined {
  const bytes = readBytes(file, kind);
  return bytes && textOf(bytes, file, kind);
}

export function readBytes(file: string, kind: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new SaysoError(`${kind}_unreadable` as ErrorCode, `${file}: ${messageOf(error)}`);
  }
}

export function textOf(bytes: Buffer, file: string, kind: string): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new SaysoError(`${kind}_invalid` as ErrorCode, `${file}: ${messageOf(error)}`);
  }
}

/** Replaces the file whole or not at all. A symlink and the mode stay, and a new file is private. */
export function writeTextFile(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  const mode = statSync(file, { throwIfNoEntry: false })?.mode ?? 0o600;
  // write-file-atomic ignores a short write on a full disk, so it is given no data, and the text is written here.
  const tmpfileCreated = (temporary: string): void => {
    // The final mode may be read-only, and the library sets it afterwards.
    chmodSync(temporary, 0o600);
    writeFileSync(temporary, text);
  };
  writeFileAtomic.sync(file, "", { mode, tmpfileCreated });
}
