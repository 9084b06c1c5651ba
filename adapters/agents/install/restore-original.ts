// Brings a file that sayso has been taken out of back to how it was written before.
import { lstatSync } from "node:fs";
import { findNodeAtLocation, getNodePath, type Node, parseTree } from "jsonc-parser";
import { readBytes } from "../../../src/files/text-file.js";
import type { FileDraft } from "./draft.js";
import { encodingOf, isUntouched, type OriginalFile, outlineOf, textOfOriginal, withMark } from "./original-file.js";

/** `current` is the file's text with sayso still in it. */
export function restoreOriginal(draft: FileDraft, current: string, original: OriginalFile): void {
  // The record knows better which folders were sayso's.
  draft.prunesUpTo = undefined;
  let { encoding } = original;
  if (original.pieces === null) {
    const holdsNothing = isUntouched(original, current) || /^\s*\{\s*\}\s*$/.test(draft.text ?? "");
    if (holdsNothing && !lstatSync(draft.file).isSymbolicLink()) draft.text = undefined;
  } else if (isUntouched(original, current) || draft.text === undefined) {
    draft.text = textOfOriginal(original, current);
  } else {
    draft.text = withEndsOf(outlineOf(original), draft.text);
    encoding = encodingOf(readBytes(draft.file, "config")) ?? encoding;
  }
  if (encoding && draft.text !== undefined) draft.bytes = withMark(draft.text, encoding);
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
