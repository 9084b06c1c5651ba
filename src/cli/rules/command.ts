import { type Command, Option } from "commander";
import { IMPACTS } from "../../model/impact.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import { examples, locations, withMachineFilter, withOrigin } from "../options.js";
import { oneOf } from "../words.js";
import type { AddOptions } from "./add.js";
import type { ImportOptions } from "./import.js";
import type { ListOptions } from "./list.js";
import type { PruneOptions } from "./prune.js";

/** Commander would keep only the last of a repeated option, and a rule would then say less than was typed. */
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function register(program: Command): void {
  const rules = program
    .command("rules")
    .description("list, add, remove, edit, prune, import and export rules, with or without a daemon")
    .addHelpText("after", examples("sayso rules list", "sayso rules add 'git status *'"));

  withMachineFilter(rules.command("list", { isDefault: true }), "the rules that hold on")
    .description("show each rule, who granted it, its expiry and its uses")
    .option("--agent <name>", "only the rules that apply to this agent")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sayso rules list --agent claude-code"))
    .action(async (options: ListOptions, command: Command) =>
      (await import("./list.js")).showRules(locations(command), options),
    );

  withOrigin(rules.command("add"))
    .description("add a rule")
    .argument("[rule]", "one word takes any arguments; several are exact unless they end in *")
    .option("--agent <name>", "whose rule; '*' for every agent (default: main, but '*' with --ask or --deny)")
    .addOption(new Option("--ask", "always ask about what matches").conflicts("deny"))
    .option("--approvals <count>", "with --ask: how many different people must allow it")
    .option("--approvers <names>", "with --ask: the people and groups whose votes count, with commas between", collect)
    .option("--not-owner", "with --ask: the owner of the machine that asks has no vote")
    .option("--deny", "never allow what matches")
    .option("--for <duration>", "let it lapse, such as after 2h")
    .option("--session <name>", "only in this session")
    .option("--machine <glob>", "only on these machines of a hub; local is the daemon's own", collect)
    .option("--reason <text>", "with --deny or --ask: why, for the agent and the approver")
    .addOption(
      new Option("--writes", "the rule is a glob of paths that are written").conflicts(["reads", "host", "tool"]),
    )
    .addOption(
      new Option("--reads", "the rule is a glob of paths that commands and file tools read").conflicts([
        "host",
        "tool",
      ]),
    )
    .addOption(
      new Option("--host", "the rule is a glob of hosts to fetch from or connect to, with or without a port").conflicts(
        "tool",
      ),
    )
    .option("--tool", "the rule is a glob of tools that an agent calls")
    .option(
      "--impact <impact>",
      `${oneOf(IMPACTS)}: the gravest that it allows, or the lightest that it stops`,
      collect,
    )
    .option("--target <glob>", "only on this host, git remote or cluster", collect)
    .option("--env <NAME=value>", "only when the command sets this variable; repeat it for each", collect)
    .option("--requires <word>", "allow only with this among the arguments, such as --dry-run", collect)
    .option("--within <dir>", "allow only what starts in this directory or below", collect)
    .addOption(
      new Option("--confined", "allow it only where it runs confined").conflicts(["ask", "deny", "unconfined"]),
    )
    .addOption(new Option("--unconfined", "let what it allows run outside confinement").conflicts(["ask", "deny"]))
    .addOption(
      new Option(
        "--project [dir]",
        "trust the project around this directory (default: here): its code runs unasked, and unless it is confined can do all that you can",
      ).conflicts(["ask", "deny", "writes", "reads", "host", "tool", "impact", "target", "env", "requires", "within"]),
    )
    .addHelpText(
      "after",
      examples(
        "sayso rules add 'git status *' --agent '*'",
        "sayso rules add 'git push --force' --deny --reason 'open a pull request'",
        "sayso rules add --writes '~/site/**' --for 8h",
        "sayso rules add 'git push *' --impact outward --target origin",
        "sayso rules add --impact destroy --ask",
        "sayso rules add --project ~/site --agent claude-code",
      ),
    )
    .action(async (text: string | undefined, options: AddOptions, command: Command) =>
      (await import("./add.js")).addRule(locations(command), text, options),
    );

  rules
    .command("remove")
    .description("remove rules by id")
    .argument("<ids...>", "as `sayso rules list` shows them")
    .addHelpText("after", examples("sayso rules remove 4hx7k2mq"))
    .action(async (ids: string[], _: unknown, command: Command) =>
      (await import("./remove.js")).removeRules(locations(command), ids),
    );

  withOrigin(rules.command("edit"))
    .description("open the whole policy in $VISUAL or $EDITOR, and save it if it is valid")
    .addHelpText("after", examples("sayso rules edit"))
    .action(async (options: FirstPolicyChoice, command: Command) =>
      (await import("./policy-editor.js")).editPolicy(locations(command), options),
    );

  rules
    .command("export")
    .description("print the whole policy as it is kept, with its comments")
    .addHelpText("after", examples("sayso rules export > policy.json"))
    .action(async (_: unknown, command: Command) =>
      (await import("./policy-editor.js")).exportPolicy(locations(command)),
    );

  rules
    .command("prune")
    .description("offer to drop the grants that have lapsed, are redundant or go unused")
    .option("--unused-for <duration>", "how long a rule must have gone unused", "30d")
    .option("--include-written", "also the allow rules that were written, added or imported, and not granted")
    .option("-y, --yes", "drop them without asking")
    .option("--dry-run", "only list them")
    .addHelpText("after", "\nDeny and ask rules are never offered.")
    .addHelpText("after", examples("sayso rules prune", "sayso rules prune --unused-for 8w --yes"))
    .action(async (options: PruneOptions, command: Command) => {
      process.exitCode = await (await import("./prune.js")).pruneRules(locations(command), options);
    });

  withOrigin(rules.command("import"))
    .description("add the rules that another agent program has, and list what was left out")
    .argument("<files...>", "one agent's files of rules, the user's before a project's; - for standard input")
    .option("--dry-run", "show what would be added, and change nothing")
    .option("--format <name>", "claude-code, codex, gemini, cursor, opencode or openclaw (default: told from the file)")
    .option("--agent <name>", "who gets the rules (default: the format's name, or OpenClaw's own agent names)")
    .option("--from <name>", "OpenClaw and OpenCode: take only this agent's rules")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      examples(
        "sayso rules import ~/.claude/settings.json --dry-run",
        "sayso rules import ~/.codex/rules/*.rules",
        "openclaw approvals get --json | sayso rules import -",
      ),
    )
    .action(async (files: string[], options: ImportOptions, command: Command) =>
      (await import("./import.js")).importRules(locations(command), files, options),
    );
}
