import type { Command } from "commander";
import { examples, withOrigin } from "../commands.js";
import { locations } from "../locations.js";
import type { ImportOptions } from "./import.js";

export function register(program: Command): void {
  const rules = program.commands.find((command) => command.name() === "rules") ?? program;
  withOrigin(rules.command("import"))
    .description("add the rules of OpenClaw or Claude Code, and list what was left out")
    .argument(
      "<file>",
      "exec-approvals.json, the output of `openclaw approvals get --json`, or settings.json; - for standard input",
    )
    .option("--dry-run", "show what would be added, and change nothing")
    .option("--agent <name>", "who gets the rules (default: claude-code, or OpenClaw's own agent names)")
    .option("--from <name>", "OpenClaw: take only this agent's rules")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      examples(
        "sayso rules import ~/.claude/settings.json --dry-run",
        "openclaw approvals get --json | sayso rules import -",
      ),
    )
    .action(async (file: string, options: ImportOptions, command: Command) =>
      (await import("./import.js")).importRules(locations(command), file, options),
    );
}
