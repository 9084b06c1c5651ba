import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { readBytes, textOf } from "./text-file.js";

interface Content {
  bytes: Buffer;
  text: string;
}

/** A text file that is read again and again. The same bytes give the same string, which is quick to compare. */
export class RereadFile {
  private last: Content | undefined;
  private expected: Content | undefined;

  /** `kind` begins the code of its errors. */
  constructor(
    readonly path: string,
    private readonly kind: string,
  ) {}

  /** Undefined if there is no such file. `from` is for a caller that has followed the path's links. */
  read(from = this.path): string | undefined {
    this.last = [this.last, this.expected].find((known) => known && holds(from, known.bytes)) ?? this.readAnew(from);
    return this.last?.text;
  }

  /** The bytes to write for this text. They will not need decoding when they are read back. */
  expect(text: string): Buffer {
    this.expected = { bytes: Buffer.from(text), text };
    return this.expected.bytes;
  }

  private readAnew(file: string): Content | undefined {
    const bytes = readBytes(file, this.kind);
    return bytes && { bytes, text: textOf(bytes, file, this.kind) };
  }
}

const piece = Buffer.allocUnsafeSlow(64 * 1024);

/** Compares piece by piece, since fresh memory for a large file costs more than reading it. */
function holds(file: string, bytes: Buffer): boolean {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    if (fstatSync(descriptor).size !== bytes.length) return false;
    for (let at = 0; ; ) {
      const count = readSync(descriptor, piece);
      if (count === 0) return at === bytes.length;
      if (!piece.subarray(0, count).equals(bytes.subarray(at, at + count))) return false;
      at += count;
    }
  } catch {
    // The read that follows finds the cause.
    return false;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
