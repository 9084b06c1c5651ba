import { FileDraft } from "../../../adapters/agents/install/draft.js";
import type { InstallResult } from "../../../adapters/agents/install/installer.js";
import { visibleLine } from "../../base/visible.js";

/** Prints each step as it is done, and keeps the notes and the failures for the end. */
export class UninstallReport {
  hasRemoved = false;
  readonly failures = new Set<string>();
  private readonly notes = new Set<string>();

  constructor(readonly isDryRun: boolean) {}

  removed(subject: string, { changed, notes }: InstallResult): void {
    if (changed.length === 0) return;
    const [change, remove] = this.isDryRun ? ["would change", "would remove"] : ["changed", "removed"];
    const files = changed.map((file) => `${new FileDraft(file).saved === undefined ? remove : change} ${file}`);
    this.step(`${subject}: ${remove} sayso.`, files);
    for (const note of notes) this.note(note);
  }

  step(heading: string, details: readonly string[]): void {
    this.hasRemoved = true;
    console.log([heading, ...details.map((detail) => `  ${detail}`)].map(visibleLine).join("\n"));
  }

  note(text: string): void {
    this.notes.add(text);
  }

  failed(text: string): void {
    this.failures.add(text);
  }

  printNotes(): void {
    if (this.notes.size === 0) return;
    if (this.isDryRun) console.log("\nAfterwards:");
    console.log(`${this.isDryRun ? "" : "\n"}${[...this.notes].map((note) => `- ${visibleLine(note)}`).join("\n")}`);
  }

  printFailures(): void {
    for (const failure of this.failures) console.error(`sayso: ${visibleLine(failure)}`);
    if (this.failures.size > 0)
      console.error("sayso: not everything could be taken out; mend that, and run this again");
  }
}
