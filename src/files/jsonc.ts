import {
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { z } from "zod";
import { SaysoError } from "../base/error.js";
import { explainIssues } from "./issues.js";
import { NUL_PROBLEM } from "./text-file.js";

export interface DocumentSource {
  file: string;
  text: string;
  /** Begins every error's code. */
  kind: "config" | "policy" | "import" | "cases";
  /** Reads keys as the program that owns the file does: none is a note, and of two alike the last holds. */
  plainKeys?: boolean;
  /** The line of the file on which the text begins. */
  firstLine?: number;
  /** Rewrites each string value; what it throws is reported at that string. */
  mapString?: (value: string, path: JSONPath) => string;
}

const MAX_REPORTED = 8;

const SYNTAX: Record<string, string> = {
  CommaExpected: "a comma is missing before this",
  ColonExpected: "a colon is missing before this",
  PropertyNameExpected: "a key in double quotes belongs here",
  ValueExpected: "a value belongs here",
  EndOfFileExpected: "there is more text after the closing brace",
  UnexpectedEndOfString: "this text has no closing quote on its line",
  UnexpectedEndOfComment: "this comment is never closed",
  InvalidEscapeCharacter: "a backslash in text must be doubled",
  InvalidCharacter: "this text holds a tab or another control character",
  CloseBraceExpected: "a } is missing",
  CloseBracketExpected: "a ] is missing",
};

/** Keys that hold people's notes: they stay in the file and mean nothing. */
export function isNoteKey(key: string): boolean {
  return key === "comment" || key === "description" || key.startsWith("_") || key.startsWith("$");
}

/** Reads JSON with comments through a schema. An error names the file, line, column and key. */
export function parseDocument<T>(source: DocumentSource, schema: z.ZodType<T>): T {
  return parseWithTree(source, schema).value;
}

/** The same, with the tree that says where each value stands. */
export function parseWithTree<T>(source: DocumentSource, schema: z.ZodType<T>): { value: T; root: Node } {
  const { text, kind, firstLine = 1 } = source;
  const at = (offset: number, path: JSONPath, problem: string): string => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const key = path.map((part, i) => (typeof part === "number" ? `[${part}]` : i ? `.${part}` : part)).join("");
    return `${source.file}:${firstLine + lines.length - 1}:${(lines.at(-1)?.length ?? 0) + 1}: ${key && `${key}: `}${problem}`;
  };

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0] || !root) {
    throw new SaysoError(`${kind}_invalid`, at(errors[0]?.offset ?? 0, [], syntaxProblem(source, errors[0])));
  }

  const path: JSONPath = [];
  const child = (key: string | number, node: Node): unknown => {
    path.push(key);
    const value = read(node);
    path.pop();
    return value;
  };
  const read = (node: Node): unknown => {
    if (node.type === "array") return (node.children ?? []).map((item, index) => child(index, item));
    if (node.type === "object") {
      const object: Record<string, unknown> = {};
      for (const property of node.children ?? []) {
        const [name, value] = property.children as [Node, Node];
        const key = String(name.value);
        if (source.plainKeys ? key === "__proto__" : isNoteKey(key)) continue;
        if (!source.plainKeys && Object.hasOwn(object, key)) {
          const problem = "is given twice, and one would be lost; merge them";
          throw new SaysoError(`${kind}_invalid`, at(name.offset, [...path, key], problem));
        }
        object[key] = child(key, value);
      }
      return object;
    }
    if (node.type === "number" && Math.abs(node.value) > Number.MAX_SAFE_INTEGER) {
      const digits = text.slice(node.offset, node.offset + node.length);
      if (/^-?\d+$/.test(digits)) return digits;
    }
    if (node.type !== "string" || !source.mapString) return node.value;
    try {
      return source.mapString(node.value, path);
    } catch (error) {
      if (!(error instanceof SaysoError)) throw error;
      throw new SaysoError(error.code, at(node.offset, path, error.problem), error.remedy);
    }
  };

  const value = read(root);
  const result = schema.safeParse(value);
  if (result.success) return { value: result.data, root };
  const problems = explainIssues(result.error.issues, schema, value);
  const lines = problems
    .slice(0, MAX_REPORTED)
    .map((found) => at(offsetOf(root, found.path), found.path, found.problem));
  if (problems.length > MAX_REPORTED) lines.push(`and ${problems.length - MAX_REPORTED} more`);
  throw new SaysoError(`${kind}_invalid`, lines.join("\n"));
}

/** Where the key is, or its nearest ancestor that exists. */
function offsetOf(root: Node, path: JSONPath): number {
  const node = findNodeAtLocation(root, path);
  if (!node) return offsetOf(root, path.slice(0, -1));
  return node.parent?.type === "property" ? node.parent.offset : node.offset;
}

function syntaxProblem({ text, firstLine }: DocumentSource, error: ParseError | undefined): string {
  if (!error || text.trim() === "") return "the file is empty";
  if (text.includes("\0")) return NUL_PROBLEM;
  const rest = text.slice(error.offset);
  const name = printParseErrorCode(error.error);
  if (rest.trim() === "" || (name === "UnexpectedEndOfString" && !rest.includes("\n"))) {
    return firstLine ? "the line ends too early" : "the file ends too early; it may have been cut off";
  }
  if (/^[\u2018-\u201f']/.test(rest)) return 'JSON needs straight double quotes (") here';
  if (/^[\u00a0\u2000-\u200f\u202f\u3000\ufeff]/.test(rest)) return "an invisible character is here; retype the space";
  if (rest.startsWith("`")) return "remove the ``` lines around the JSON";
  if (rest.startsWith("#")) return "a comment begins with //, not #";
  return SYNTAX[name] ?? "this is not JSON; keys and text need double quotes";
}
