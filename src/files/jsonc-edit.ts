// Edits JSON with comments in place. jsonc-parser's own `modify` parses once per item, reformats neighbouring lines and
// drops comments beside what it removes.
import { createScanner, findNodeAtLocation, type JSONPath, type Node, type ParseError, parseTree } from "jsonc-parser";

interface Splice {
  from: number;
  to: number;
  text: string;
}

interface Stretch {
  offset: number;
  length: number;
}

interface Container extends Stretch {
  children?: readonly Stretch[];
}

/** Where a list and its items stand. With it, the list can be edited without parsing the text again. */
export type ListSpan = Required<Container>;

/** Sets the value at `path`, making the objects that lead to it. */
export function setValue(text: string, path: JSONPath, value: unknown): string {
  const root = rootOf(text);
  let nested = value;
  for (let depth = path.length; ; depth--) {
    const node = findNodeAtLocation(root, path.slice(0, depth));
    if (node && depth === path.length) {
      const written = format(value, indentAt(text, node.offset), text);
      return apply(text, [{ from: node.offset, to: endOf(node), text: written }]);
    }
    if (node) {
      if (node.type !== "object") throw new Error(`${path.slice(0, depth).join(".") || "the file"} is not an object`);
      const [[key, inner]] = Object.entries(nested as object) as [[string, unknown]];
      return insert(text, node, (indent) => [`${JSON.stringify(key)}: ${format(inner, indent, text)}`]);
    }
    nested = { [String(path[depth - 1])]: nested };
  }
}

/** Adds items to the array at `path`, making it if need be. */
export function appendItems(text: string, path: JSONPath, items: readonly unknown[]): string {
  if (items.length === 0) return text;
  const node = findNodeAtLocation(rootOf(text), path);
  if (!node) return setValue(text, path, items);
  if (node.type !== "array") throw new Error(`${path.join(".")} is not a list`);
  return insert(text, node, (indent) => items.map((item) => format(item, indent, text)));
}

export function removeItems(text: string, path: JSONPath, indexes: readonly number[]): string {
  const node = findNodeAtLocation(rootOf(text), path);
  return node ? removeFromList(text, spanOfList(node), indexes).text : text;
}

export function removeKey(text: string, path: JSONPath): string {
  const property = findNodeAtLocation(rootOf(text), path)?.parent;
  const object = property?.parent;
  if (!property || !object?.children) return text;
  return removeFromList(text, spanOfList(object), [object.children.indexOf(property)]).text;
}

/** Keeps nothing of the tree, which is many times the size of its text. */
export function spanOfList(node: Node): ListSpan {
  return { ...moved(node, 0), children: (node.children ?? []).map((child) => moved(child, 0)) };
}

export function moveList(list: ListSpan, by: number): ListSpan {
  return { ...moved(list, by), children: list.children.map((child) => moved(child, by)) };
}

/** `written` is the text of each new item, as a parser finds it there. */
export function appendToList(
  before: string,
  list: ListSpan,
  items: readonly unknown[],
): { text: string; span: ListSpan; written: string[] } {
  const text = insert(before, list, (indent) => items.map((item) => format(item, indent, before)));
  const length = list.length + text.length - before.length;
  // Only the list's end is parsed, with a 0 standing in for all the items that it had.
  const last = list.children.at(-1);
  const [opening, from] = last ? ["[0", endOf(last)] : ["", list.offset];
  const errors: ParseError[] = [];
  const end = parseTree(opening + text.slice(from, list.offset + length), errors, { allowTrailingComma: true });
  const added = (end?.children ?? []).slice(last ? 1 : 0).map((child) => moved(child, from - opening.length));
  if (errors.length > 0 || added.length !== items.length) throw new Error("the edited list could not be read back");
  const span = { offset: list.offset, length, children: list.children.concat(added) };
  return { text, span, written: added.map((child) => text.slice(child.offset, endOf(child))) };
}

export function removeFromList(
  before: string,
  list: ListSpan,
  indexes: readonly number[],
): { text: string; span: ListSpan } {
  const gone = new Set(indexes);
  const splices = removals(before, list.children, gone);
  if (splices.length === 0) return { text: before, span: list };
  let text = apply(before, splices);
  const close = endOf(list) - 1 - (before.length - text.length);
  if (text.slice(list.offset + 1, close).trim() === "") text = text.slice(0, list.offset + 1) + text.slice(close);

  const children: Stretch[] = [];
  let [passed, cut] = [0, 0];
  list.children.forEach((child, index) => {
    for (let next = splices[passed]; next && next.to <= child.offset; next = splices[++passed]) {
      cut += next.to - next.from;
    }
    if (!gone.has(index)) children.push(cut === 0 ? child : moved(child, -cut));
  });
  return { text, span: { offset: list.offset, length: list.length - (before.length - text.length), children } };
}

function rootOf(text: string): Node {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) throw new Error("the file holds no JSON");
  return root;
}

function insert(text: string, container: Container, write: (indent: string) => string[]): string {
  const eol = eolOf(text);
  const last = container.children?.at(-1);
  const outer = indentAt(text, container.offset);
  const spread = last && text.slice(container.offset, last.offset).includes("\n");
  const indent = spread ? indentAt(text, last.offset) : outer + unitOf(text);
  const close = endOf(container) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const trailingComma = last !== undefined && commaAfter(text, last) !== undefined;
  const pieces = write(indent);
  // Plain values join a one-line container on its line; objects would make that line endless.
  if (last && !text.slice(container.offset, close).includes("\n") && !pieces.some((piece) => /^\{|\n/.test(piece))) {
    return apply(text, [{ from: endOf(last), to: endOf(last), text: pieces.map((piece) => `, ${piece}`).join("") }]);
  }
  const added = pieces.map((piece) => eol + indent + piece);
  const tail = text.slice(at, close).includes("\n") ? text.slice(at, close) : eol + outer;
  return apply(text, [
    ...(last && !trailingComma ? [{ from: endOf(last), to: endOf(last), text: "," }] : []),
    { from: at, to: close, text: added.join(",") + (trailingComma ? "," : "") + tail },
  ]);
}

/** What to cut out so that these children are gone, and no comma is left over. */
function removals(text: string, children: readonly Stretch[], gone: ReadonlySet<number>): Splice[] {
  const last = children.at(-1);
  if (!last) return [];
  const lastKept = children.findLastIndex((_, index) => !gone.has(index));
  const touched = commaAfter(text, last) === undefined ? [...gone, lastKept] : [...gone];
  return touched
    .sort((a, b) => a - b)
    .flatMap((index): Splice[] => {
      const child = children[index];
      if (!child) return [];
      const comma = commaAfter(text, child);
      return [
        ...(gone.has(index) ? [{ from: startOfRemoval(text, child), to: endOf(child), text: "" }] : []),
        ...(comma === undefined ? [] : [{ from: comma, to: comma + 1, text: "" }]),
      ];
    });
}

/** Takes the line break before the node too, unless more follows on its line, which could then join a `//` comment. */
function startOfRemoval(text: string, node: Stretch): number {
  const alone = /[ \t]*,?[ \t]*\r?\n/y;
  alone.lastIndex = endOf(node);
  let from = node.offset;
  if (alone.test(text)) while (/\s/.test(text[from - 1] ?? "")) from--;
  else if (text[from - 1] === " " && text[from - 2] === ",") from--;
  return from;
}

function commaAfter(text: string, node: Stretch): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** A value with no object inside takes one line, so that a list of rules reads as a list. */
function format(value: unknown, indent: string, text: string): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  const isList = Array.isArray(value);
  const [open, close] = isList ? "[]" : "{}";
  if (entries.length === 0) return `${open}${close}`;
  const label = (key: string): string => (isList ? "" : `${JSON.stringify(key)}: `);
  if (!entries.some(([, inner]) => holdsObject(inner))) {
    const body = entries.map(([key, inner]) => label(key) + format(inner, indent, text)).join(", ");
    return isList ? `[${body}]` : `{ ${body} }`;
  }
  const [eol, deeper] = [eolOf(text), indent + unitOf(text)];
  const lines = entries.map(([key, inner]) => eol + deeper + label(key) + format(inner, deeper, text));
  return open + lines.join(",") + eol + indent + close;
}

function holdsObject(value: unknown): boolean {
  return Array.isArray(value) ? value.some(holdsObject) : typeof value === "object" && value !== null;
}

function apply(text: string, splices: readonly Splice[]): string {
  let edited = "";
  let at = 0;
  for (const splice of splices) {
    edited += text.slice(at, splice.from) + splice.text;
    at = splice.to;
  }
  return edited + text.slice(at);
}

const endOf = (node: Stretch): number => node.offset + node.length;
const moved = ({ offset, length }: Stretch, by: number): Stretch => ({ offset: offset + by, length });
const eolOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? "\n";
const unitOf = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
