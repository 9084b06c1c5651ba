import { chmodSync, lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findNodeAtLocation, getNodeValue, type JSONPath, type Node, parseTree } from "jsonc-parser";
import * as z from "zod";
import { messageOf, SaysoError } from "../../../src/base/error.js";
import { parseDocument } from "../../../src/files/jsonc.js";
import { appendItems, removeItems, removeKey, setValue } from "../../../src/files/jsonc-edit.js";
import { readTextFile, writeTextFile } from "../../../src/files/text-file.js";

/** Where drafts are read from and saved to. */
export interface DraftStore {
  read(file: string): string | undefined;
  /** Each of them differs from its file. */
  save(drafts: readonly FileDraft[]): void;
  removeIfEmpty?(folder: string): void;
  /** There only while uninstalling, and only for a file that the record knows. */
  pastOf?(file: string): FilePast | undefined;
}

export interface FilePast {
  /** The file's keys and layout before sayso was installed. Most of its strings are blank. */
  original: string;
  /** Its text as uninstalling found it. */
  found: string;
}

export const DISK: DraftStore = { read: (file) => readTextFile(file, "config"), save: writeDrafts, removeIfEmpty };

let store = DISK;

export const currentStore = (): DraftStore => store;

/** Lets an installer's work be rehearsed or recorded without its knowing. The work must not be asynchronous. */
export function withDraftStore<T>(other: DraftStore, work: () => T): T {
  const outer = store;
  store = other;
  try {
    return work();
  } finally {
    store = outer;
  }
}

/** A file and what it is to become. Nothing is written before `saveDrafts`, so one bad file changes no other. */
export class FileDraft {
  readonly saved: string | undefined;
  /** Undefined: no file. */
  text: string | undefined;
  /** The text as it is to be written, where that is not plain UTF-8. */
  bytes: Buffer | undefined;
  isProgram = false;
  /** Once the file is removed, so are the directories below this one that it leaves empty. */
  prunesUpTo: string | undefined;

  constructor(readonly file: string) {
    this.saved = store.read(file);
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

  /** Removes these items, but for those that the list had before sayso was installed. */
  exclude(path: JSONPath, items: readonly unknown[]): void {
    const own = [valueAt(store.pastOf?.(this.file)?.original ?? "", path)].flat();
    for (const [index, item] of [...this.list(path).entries()].reverse()) {
      if (items.includes(item) && !own.includes(item)) this.remove([...path, index]);
    }
  }

  /** Undoes `set(path, value)`. A value that the user had before, or has chosen since, is what stays. */
  takeBack(path: JSONPath, value: unknown): void {
    const past = store.pastOf?.(this.file);
    if (!past) return;
    const found = valueAt(past.found, path);
    const own = found === value ? valueAt(past.original, path) : found;
    if (own === undefined) this.remove(path);
    else this.set(path, own);
  }

  /** Removes a key or an item, and the objects and lists that held nothing else, unless those are the user's own. */
  remove(path: JSONPath): void {
    if (this.get(path) === undefined) return;
    const [parent, last] = [path.slice(0, -1), path.at(-1)];
    this.edit((json) => (typeof last === "number" ? removeItems(json, parent, [last]) : removeKey(json, path)));
    const past = store.pastOf?.(this.file);
    const isUsers = past && nodeAt(past.original, parent) && nodeAt(past.found, parent);
    // Judged by the text, so that a container with a comment in it stays.
    if (parent.length > 0 && !isUsers && nodeAt(this.json, parent)?.length === 2) this.remove(parent);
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

function nodeAt(json: string, path: JSONPath): Node | undefined {
  const root = parseTree(json, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, path);
}

function valueAt(json: string, path: JSONPath): unknown {
  const node = nodeAt(json, path);
  return node && getNodeValue(node);
}

/** Writes the drafts that differ from their files, and names those files. */
export function saveDrafts(drafts: readonly FileDraft[]): string[] {
  const changed = drafts.filter((draft) => draft.text !== draft.saved);
  store.save(changed);
  return changed.map((draft) => draft.file);
}

function writeDrafts(drafts: readonly FileDraft[]): void {
  for (const { file, text, bytes, isProgram, prunesUpTo } of drafts) {
    try {
      if (text === undefined) rmSync(file);
      else writeTextFile(file, bytes ?? text);
      if (prunesUpTo) removeEmpty(dirname(file), prunesUpTo);
      if (isProgram) chmodSync(file, 0o700);
    } catch (error) {
      throw new SaysoError("config_unwritable", `cannot write ${file}: ${messageOf(error)}`);
    }
  }
}

function removeEmpty(folder: string, top: string): void {
  if (folder !== top && removeIfEmpty(folder)) removeEmpty(dirname(folder), top);
}

function removeIfEmpty(folder: string): boolean {
  const isEmpty = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && readdirSync(folder).length === 0;
  if (isEmpty) rmdirSync(folder);
  return isEmpty === true;
}
