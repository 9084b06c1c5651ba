import { type Command, Option } from "commander";
import { examples, locations } from "../options.js";
import type { UndoOptions } from "./undo.js";

export function register(program: Command): void {
  program
    .command("undo")
    .description("put a project's files back to before an agent's command or edit")
    .usage("[options] [id] [paths...]")
    .argument("[words...]", "a snapshot's id (default: the last that changed any file), and the paths to put back")
    .addOption(
      new Option("--list", "show the snapshots, with the command that followed each").conflicts([
        "dryRun",
        "force",
        "all",
      ]),
    )
    .option("--dry-run", "say what it would change, and change nothing")
    .option("--force", "also overwrite the files that were changed again afterwards")
    .option("--all", "put back every file that differs from the snapshot, whoever changed it")
    .option("-y, --yes", "do not ask first at a terminal")
    .addHelpText("after", examples("sayso undo", "sayso undo --list", "sayso undo k7m2pq src/app.ts"))
    .action(async (words: string[], options: UndoOptions, command: Command) => {
      process.exitCode = await (await import("./undo.js")).undo(locations(command), words, options);
    });
}
