import { statSync } from "node:fs";
import { codeOf } from "../../../src/base/error.js";
import { currentStore, type DraftStore, type FileDraft, type FilePast, withDraftStore } from "./draft.js";

/** Keeps what an installer saves in memory, where that installer then reads it. */
export class Rehearsal implements DraftStore {
  /** Each file that was read, as it was before. */
  readonly before = new Map<string, string | undefined>();
  /** The last draft of each file that was saved. */
  readonly drafts = new Map<string, FileDraft>();
  private readonly base = currentStore();

  /** `hidden` is a file to pass off as missing. `originalOf` gives a file's outline from before sayso was installed. */
  constructor(
    private readonly hidden?: string,
    private readonly originalOf?: (file: string) => string | undefined,
  ) {}

  run<T>(work: () => T): T {
    return withDraftStore(this, work);
  }

  read(file: string): string | undefined {
    if (!this.before.has(file)) {
      this.before.set(file, file === this.hidden || isNoFile(file) ? undefined : this.base.read(file));
    }
    return this.drafts.has(file) ? this.drafts.get(file)?.text : this.before.get(file);
  }

  pastOf(file: string): FilePast | undefined {
    const original = this.originalOf?.(file);
    return original === undefined ? undefined : { original, found: this.before.get(file) ?? "" };
  }

  save(drafts: readonly FileDraft[]): void {
    for (const draft of drafts) this.drafts.set(draft.file, draft);
  }
}

/** A project can have a plain file where an agent's folder would be, or a named pipe in place of its settings. */
function isNoFile(path: string): boolean {
  try {
    return !statSync(path).isFile();
  } catch (error) {
    return codeOf(error) === "ENOTDIR";
  }
}
