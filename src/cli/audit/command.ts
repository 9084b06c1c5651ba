import { type Command, Option } from "commander";
import { SaysoError } from "../../base/error.js";
import { examples, locations, withMachineFilter } from "../options.js";
import type { AuditOptions } from "./audit.js";

export function register(program: Command): void {
  const audit = program.command("audit");
  withMachineFilter(audit, "the entries of")
    .description("show the audit trail: verdicts, votes, decisions, and changes of rules, people and machines")
    .option("--agent <name>", "only this agent's")
    .option("--session <name>", "only this session's: its name, the start of that, or its handle")
    .option("--since <time>", "from this long ago (2h), or this date (2026-01-31)")
    .option("--until <time>", "up to then")
    .option(
      "--outcome <outcome>",
      "only this outcome, such as allowed, asked, observed, denied, expired, added, sent or paused",
    )
    .option("--search <text>", "only entries that hold all these words")
    .option("--limit <count>", "only the last so many (default: 50, but all with --since, --json or --csv)")
    .option("--events", "list each step of a request, as --json and --csv do: asked, decided and collected")
    .option("--json", "print one JSON object a line")
    .addOption(new Option("--csv", "print CSV, for a spreadsheet").conflicts("json"))
    .addHelpText("after", examples("sayso audit --agent claude-code --since 1d --outcome denied"))
    .action(async (options: AuditOptions, command: Command) =>
      (await import("./audit.js")).showAudit(locations(command), options),
    );
  audit
    .command("verify")
    .description("check that no entry of the audit trail was changed, removed or added")
    .option("--against <hash>", "also check a hash that was posted or printed earlier")
    .action(async ({ against }: { against?: string }, command: Command) => {
      const [flag] = Object.keys(audit.opts());
      if (flag) throw new SaysoError("usage", `audit verify checks the whole trail, and takes no --${flag}`);
      await (await import("./verify.js")).verifyAudit(locations(command), against);
    });
}
