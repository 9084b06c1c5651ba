import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { messageOf, SaysoError } from "../../base/error.js";
import { HeldFile } from "../../files/held-file.js";

// Reading a larger file through would hold up every agent. `doctor` does that, in a process of its own.
const READ_THROUGH_MAX_BYTES = 32 * 1024 * 1024;

/** The driver gives no SQLite code with an error from reading rows, so this goes by SQLite's fixed texts. */
export const isDamage = (error: unknown): boolean => /malformed|is not a database/.test(messageOf(error));

export function damageError(file: string, cause: string): SaysoError {
  const remedy = "stop the daemon, and put back a copy or move the file away (the rules are not in it)";
  return new SaysoError("state_ledger", `${file} is damaged (${cause})`, remedy);
}

/** Notices what SQLite does not: its open files were deleted, replaced, overwritten or made read-only. */
export class FileChecks {
  private readonly held: HeldFile[];
  private damage: string | undefined;
  /** The file's size and time when it was last read through, or written by this process. */
  private knownStamp: string | undefined;

  /** `ask` runs a statement and gives the first value of its result. */
  constructor(
    private readonly file: string,
    private readonly ask: (sql: string) => unknown,
  ) {
    this.held = [new HeldFile(file), new HeldFile(`${realpathSync(file)}-wal`)];
  }

  /** Throws unless what is written now would be there at the next start. */
  assertSound(): void {
    this.assertInPlace();
    const { stamp, size } = this.readStamp();
    if (stamp !== this.knownStamp) this.findDamage(size <= READ_THROUGH_MAX_BYTES);
    this.knownStamp = stamp;
    this.assertNoDamage();
  }

  /** Reads the whole file, however large, and throws if it is damaged. */
  assertWhole(): void {
    this.findDamage(true);
    this.assertNoDamage();
  }

  assertWritable(): void {
    try {
      for (const { path } of this.held) accessSync(path, constants.W_OK);
    } catch (error) {
      const remedy = "make it writable, and restart the daemon";
      throw new SaysoError("state_ledger", `${this.file} is read-only (${messageOf(error)})`, remedy);
    }
  }

  /** Call it after each write of this process. Throws if the write went to a file that has lost its name. */
  confirmWrite(): void {
    this.assertInPlace();
    this.knownStamp = this.readStamp().stamp;
  }

  /** Remembers damage that a statement ran into. */
  noteError(error: unknown): void {
    if (isDamage(error)) this.damage ??= messageOf(error);
  }

  private assertInPlace(): void {
    const lost = this.held.find((each) => !each.isInPlace());
    if (!lost) return;
    throw new SaysoError("state_ledger", `${lost.path} was deleted or replaced while in use`, "restart the daemon");
  }

  private assertNoDamage(): void {
    if (this.damage !== undefined) throw damageError(this.file, this.damage);
  }

  private readStamp(): { stamp: string; size: number } {
    const { size, mtimeMs } = statSync(this.file);
    return { stamp: `${size} ${mtimeMs}`, size };
  }

  private findDamage(readThrough: boolean): void {
    try {
      // Pages that are cached would hide what is on the disk.
      this.ask("pragma shrink_memory");
      const found = this.ask(readThrough ? "pragma quick_check(1)" : "select 'ok' from sqlite_schema");
      if (found !== "ok") this.damage ??= String(found).replaceAll("\n", " ");
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.noteError(error);
    }
  }
}
