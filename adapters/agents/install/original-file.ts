// Brings a file that sayso has been taken out of back to how it was written before.
import { lstatSync } from "node:fs";
import { findNodeAtLocation, getNodePath, type Node, parseTree } from "jsonc-parser";
import { readBytes, textOf } from "../../../src/files/text-file.js";
import type { FileDraft } from "./draft.js";
import { hashOfText, type OriginalFile } from "./install-record.js";

const bytesOf = ({ bytes }: OriginalFile): Buffer => Buffer.from(bytes ?? "", "base64");

export const originalText = (original: OriginalFile, file: string): string => textOf(bytesOf(original), file, "config");

/** `current` is the file's text with sayso still in it. */
export function restoreOriginal(draft: FileDraft, current: string, original: OriginalFile): void {
  // The record knows better which folders were sayso's.
  draft.prunesUpTo = undefined;
  if (draft.text === undefined) return;
  const isUntouched = hashOfText(current) === original.installed;
  if (original.bytes === null) {
    const holdsNothing = isUntouched || /^\s*\{\s*\}\s*$/.test(draft.text);
    if (holdsNothing && !lstatSync(draft.file).isSymbolicLink()) draft.text = undefined;
  } else if (isUntouched) {
    draft.text = originalText(original, draft.file);
    draft.bytes = bytesOf(original);
  } else {
    draft.text = withEndsOf(originalText(original, draft.file), draft.text);
    const encode = encoderOf(readBytes(draft.file, "config")) ?? encoderOf(bytesOf(original));
    draft.bytes = encode?.(`\ufeff${draft.text}`);
  }
}

/** Undefined for bytes that have no byte-order mark. */
function encoderOf(bytes: Buffer | undefined): ((text: string) => Buffer) | undefined {
  const encoders = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(text, "utf16le"),
    (text: string) => Buffer.from(text, "utf16le").swap16(),
  ];
  return encoders.find((encode) => bytes?.indexOf(encode("\ufeff")) === 0);
}

/** Installing moves the closing bracket of a one-line object or list to a line of its own. This moves it back. */
function withEndsOf(original: string, text: string): string {
  const [before, root] = [original, text].map((json) => parseTree(json, [], { allowTrailingComma: true }));
  if (!before || !root) return text;
  const insideOf = (json: string, { offset, length }: Node): string => json.slice(offset, offset + length - 1);
  const rewrite = (node: Node): string => {
    let [written, at] = ["", node.offset];
    for (const child of node.children ?? []) {
      written += text.slice(at, child.offset) + rewrite(child);
      at = child.offset + child.length;
    }
    written += text.slice(at, node.offset + node.length);
    const was = (node.type === "object" || node.type === "array") && findNodeAtLocation(before, getNodePath(node));
    if (!was || was.type !== node.type) return written;
    const [old, body] = [insideOf(original, was), written.slice(0, -1).trimEnd()];
    const wasAlike = was.children?.length ? !old.includes("\n") : body.length === 1;
    const fits = wasAlike && !body.includes("\n") && !text.slice(at, node.offset + node.length).includes("//");
    return fits ? body + old.slice(old.trimEnd().length) + written.slice(-1) : written;
  };
  return text.slice(0, root.offset) + rewrite(root) + text.slice(root.offset + root.length);
}
