import { chmodSync, lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findNodeAtLocation, type JSONPath, parseTree } from "jsonc-parser";
import * as z from "zod";
import { messageOf, SaysoError } from "../../../src/base/error.js";
import { parseDocument } from "../../../src/files/jsonc.js";
import { appendItems, removeItems, removeKey, setValue } from "../../../src/files/jsonc-edit.js";
import { readTextFile, writeTextFile } from "../../../src/files/text-file.js";

/** A file and what it is to become. Nothing is written before `saveDrafts`, so one bad file changes no other. */
export class FileDraft {
  readonly saved: string | undefined;
  /** Undefined: no file. */
  text: string | undefined;
  isProgram = false;
  /** Once the file is removed, so are the directories below this one that it leaves empty. */
  prunesUpTo: string | undefined;

  constructor(readonly file: string) {
    this.saved = readTextFile(file, "config");
    this.text = this.saved;
  }

  /** A file that is sayso's alone, and is replaced whole. */
  static of(file: string, text: string | undefined): FileDraft {
    return Object.assign(new FileDraft(file), { text });
  }

  static ofProgram(file: string, text: string): FileDraft {
    return Object.assign(FileDraft.of(file, text), { isProgram: true });
  }

  /** The file as JSON, or an error with its line and column. */
  parse<T>(schema: z.ZodType<T>): T {
    return parseDocument({ file: this.file, text: this.json, kind: "config" }, schema);
  }

  get(path: JSONPath): unknown {
    const root = this.parse<unknown>(z.looseObject({}));
    return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
  }

  set(path: JSONPath, value: unknown): void {
    if (!isDeepStrictEqual(this.get(path), value)) this.edit((json) => setValue(json, path, value));
  }

  /** Appends the items that the list lacks. */
  include(path: JSONPath, items: readonly unknown[]): void {
    const present = this.list(path);
    const missing = items.filter((item) => !present.some((other) => isDeepStrictEqual(item, other)));
    if (missing.length > 0) this.edit((json) => appendItems(json, path, missing));
  }

  exclude(path: JSONPath, items: readonly unknown[]): void {
    for (const [index, item] of [...this.list(path).entries()].reverse()) {
      if (items.includes(item)) this.remove([...path, index]);
    }
  }

  /** Removes a key or an item, and the objects and lists that held nothing else. */
  remove(path: JSONPath): void {
    if (this.get(path) === undefined) return;
    const [parent, last] = [path.slice(0, -1), path.at(-1)];
    this.edit((json) => (typeof last === "number" ? removeItems(json, parent, [last]) : removeKey(json, path)));
    if (parent.length > 0 && isEmpty(this.json, parent)) this.remove(parent);
  }

  list(path: JSONPath): unknown[] {
    const found = this.get(path);
    return Array.isArray(found) ? found : [];
  }

  private get json(): string {
    return this.text?.trim() ? this.text : "{}\n";
  }

  private edit(change: (json: string) => string): void {
    try {
      this.text = change(this.json);
    } catch (error) {
      throw new SaysoError("config_invalid", `${this.file}: ${messageOf(error)}`);
    }
  }
}

/** Judged by the text, so that a container with a comment in it stays. */
function isEmpty(json: string, path: JSONPath): boolean {
  const root = parseTree(json, [], { allowTrailingComma: true });
  const node = root && findNodeAtLocation(root, path);
  return node?.length === 2;
}

/** Writes the drafts that differ from their files, and names those files. */
export function saveDrafts(drafts: readonly FileDraft[]): string[] {
  const changed = drafts.filter((draft) => draft.text !== draft.saved);
  for (const { file, text, isProgram, prunesUpTo } of changed) {
    try {
      if (text === undefined) rmSync(file);
      else writeTextFile(file, text);
      if (prunesUpTo) removeEmpty(dirname(file), prunesUpTo);
      if (isProgram) chmodSync(file, 0o700);
    } catch (error) {
      throw new SaysoError("config_unwritable", `cannot write ${file}: ${messageOf(error)}`);
    }
  }
  return changed.map((draft) => draft.file);
}

function removeEmpty(directory: string, top: string): void {
  if (directory === top || !lstatSync(directory).isDirectory() || readdirSync(directory).length > 0) return;
  rmdirSync(directory);
  removeEmpty(dirname(directory), top);
}
