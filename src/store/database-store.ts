import { messageOf, SaysoError } from "../base/error.js";
import { sharedRead } from "../base/shared-read.js";
import { applyEdit, type Edit, type Edited } from "./edit.js";
import type { PolicyRow } from "./policy-row.js";
import { type PolicyText, parsePolicyText, type Snapshot } from "./policy-text.js";
import type { PolicyStore } from "./store.js";

/** The policy in PostgreSQL. `current` is as of the last `refresh` or `change`. */
export class DatabaseStore implements PolicyStore {
  problem: SaysoError | undefined;
  /** The text that `problem` is about, which need not be parsed again. */
  private bad: string | undefined;
  private readonly read = sharedRead(async () => this.takeUp(await this.row.read()));

  private constructor(
    private readonly row: PolicyRow,
    private good: PolicyText,
    private readonly now: () => number,
  ) {}

  /** Throws if the policy is missing or invalid. */
  static async open(row: PolicyRow, now: () => number = Date.now): Promise<DatabaseStore> {
    return new DatabaseStore(row, parseRow(row, await row.read()), now);
  }

  current(): Snapshot {
    return this.good.snapshot;
  }

  refresh(): Promise<void> {
    return this.read();
  }

  async change(edit: Edit): Promise<Edited> {
    let result: ReturnType<typeof applyEdit> = { after: this.good, edited: { added: [], removed: [] } };
    try {
      await this.row.change((text) => {
        this.takeUp(text);
        if (this.problem) throw this.problem;
        result = applyEdit(this.good, edit, this.now());
        return result.after.text;
      });
    } catch (error) {
      if (error instanceof SaysoError) throw error;
      throw new SaysoError("store_failed", `could not write ${this.row.name}: ${messageOf(error)}`);
    }
    this.good = result.after;
    return result.edited;
  }

  /** As with the file, the last good policy stays in force while the text is broken. */
  private takeUp(text: string | undefined): void {
    if (this.problem && text === this.bad) return;
    try {
      if (text !== this.good.text) this.good = parseRow(this.row, text);
      this.problem = undefined;
    } catch (error) {
      if (!(error instanceof SaysoError)) throw error;
      this.problem = error;
      this.bad = text;
    }
  }
}

function parseRow({ name }: PolicyRow, text: string | undefined): PolicyText {
  if (text !== undefined) return parsePolicyText(name, text);
  throw new SaysoError("policy_missing", `${name} is missing`, "restore the database");
}
