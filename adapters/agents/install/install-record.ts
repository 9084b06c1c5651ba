// Where sayso has been installed and what was there before, so that uninstalling can find it all and put it back.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../../src/base/error.js";
import { currentStore, FileDraft } from "./draft.js";

const installSchema = z.object({
  program: z.string(),
  projectDir: z.string().optional(),
  agent: z.string().optional(),
});
/** `bytes` is the file without sayso, in base64, or null for no file. `installed` is the hash of its text with sayso. */
const originalSchema = z.object({ bytes: z.base64().nullable(), installed: z.string() });
const schema = z.object({
  installs: z.array(installSchema).default([]),
  /** By program and file. */
  originals: z.record(z.string(), z.record(z.string(), originalSchema)).default({}),
  /** Those that sayso has made. */
  folders: z.array(z.string()).default([]),
});

type RecordedInstall = z.infer<typeof installSchema>;
export type OriginalFile = z.infer<typeof originalSchema>;

export const hashOfText = (text = ""): string => hash("sha256", text);

export class InstallRecord {
  readonly file: string;
  /** Why the file cannot be read. The record is then empty, and is not saved. */
  readonly damage: string | undefined;
  private readonly data = schema.parse({});

  constructor(stateDir: string) {
    this.file = join(stateDir, "installs.json");
    try {
      this.data = new FileDraft(this.file).parse(schema);
    } catch (error) {
      this.damage = messageOf(error);
    }
  }

  get projects(): string[] {
    return this.data.installs.flatMap(({ projectDir }) => projectDir ?? []);
  }

  find(program: string, projectDir: string | undefined): RecordedInstall | undefined {
    return this.data.installs.find((one) => one.program === program && one.projectDir === projectDir);
  }

  add(install: RecordedInstall): void {
    this.forget(install.program, install.projectDir);
    this.data.installs.push(install);
  }

  forget(program: string, projectDir: string | undefined): void {
    const found = this.find(program, projectDir);
    this.data.installs = this.data.installs.filter((one) => one !== found);
  }

  /** A change to what this returns is a change to the record. */
  originalsOf(program: string): Record<string, OriginalFile> {
    this.data.originals[program] ??= {};
    return this.data.originals[program];
  }

  /** Notes the folders that writing this file is about to make. */
  noteFoldersFor(file: string): void {
    for (let folder = dirname(file); !existsSync(folder); folder = dirname(folder)) this.data.folders.push(folder);
  }

  takeFoldersFrom(other: InstallRecord): void {
    this.data.folders.push(...other.data.folders);
  }

  /** Removes the folders that sayso has made and that hold nothing, the deepest first. */
  removeEmptyFolders(): void {
    for (const folder of this.data.folders.toSorted().reverse()) currentStore().removeIfEmpty?.(folder);
    this.data.folders = this.data.folders.filter((folder) => existsSync(folder));
  }

  /** To be saved. Once nothing is left to remember, that removes the file. */
  toDrafts(): FileDraft[] {
    if (this.damage) return [];
    const { installs } = this.data;
    const originals = Object.entries(this.data.originals).filter(([, files]) => Object.keys(files).length > 0);
    const folders = [...new Set(this.data.folders)];
    const isEmpty = installs.length + originals.length + folders.length === 0;
    const text = JSON.stringify({ installs, originals: Object.fromEntries(originals), folders }, null, 2);
    return [FileDraft.of(this.file, isEmpty ? undefined : `${text}\n`)];
  }
}
