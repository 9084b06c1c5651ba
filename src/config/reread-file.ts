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
    const bytes = readBytes(from, this.kind);
    if (!bytes) return undefined;
    const known = [this.last, this.expected].find((content) => content?.bytes.equals(bytes));
    this.last = known ?? { bytes, text: textOf(bytes, from, this.kind) };
    return this.last.text;
  }

  /** The bytes to write for this text. They will not need decoding when they are read back. */
  expect(text: string): Buffer {
    this.expected = { bytes: Buffer.from(text), text };
    return this.expected.bytes;
  }
}
