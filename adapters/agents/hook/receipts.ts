// How one of sayso's hooks tells another what it has seen. A receipt lies in the state directory, where a repository's
// files have no say. One that is missing only makes the other hook do the work again.
import { existsSync, mkdirSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { HOUR } from "../../../src/base/duration.js";
import { checkStateDir, locateStateDir } from "../../../src/base/state-dir.js";
import { ageOf, namesIn } from "../../../src/snapshots/files.js";
import type { HookOptions } from "./options.js";

const KEPT_MS = HOUR;

export class Receipt {
  private readonly stateDir: string;
  private readonly file: string;

  /** Two receipts are the same if their facts are. Only a hash of those reaches the disk. */
  constructor({ stateDir }: Pick<HookOptions, "stateDir">, ...facts: unknown[]) {
    this.stateDir = locateStateDir(stateDir);
    const name = process.getBuiltinModule("node:crypto").hash("sha256", JSON.stringify(facts));
    this.file = join(this.stateDir, "receipts", name);
  }

  exists(): boolean {
    return checkStateDir(this.stateDir) && existsSync(this.file);
  }

  remove(): void {
    rmSync(this.file, { force: true });
  }

  /** Its text, if it is there. It then no longer is, so of two hooks only one gets it. */
  take(): string | undefined {
    if (!this.exists()) return undefined;
    try {
      const text = readFileSync(this.file, "utf8");
      unlinkSync(this.file);
      return text;
    } catch {
      return undefined;
    }
  }

  leave(text = ""): void {
    if (!checkStateDir(this.stateDir)) return;
    const directory = dirname(this.file);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    for (const other of namesIn(directory).map((name) => join(directory, name))) {
      if (ageOf(other) > KEPT_MS) rmSync(other, { force: true });
    }
    writeFileSync(this.file, text, { mode: 0o600 });
  }
}
