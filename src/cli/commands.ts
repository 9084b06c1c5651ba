// The core's commands and their help. Each loads its code only when it is run.
import { type Command, InvalidArgumentError, Option } from "commander";
import { IMPACTS } from "../model/impact.js";
import type { MachineFilter } from "../model/machine.js";
import type { Origin } from "../store/first-policy.js";
import type { AuditOptions } from "./audit.js";
import type { CheckOptions } from "./check/check.js";
import { locations } from "./locations.js";
import type { PruneOptions } from "./prune-rules.js";
import type { AddOptions, ListOptions } from "./rules.js";
import type { RunOptions } from "./run.js";
import type { ServeOptions } from "./serve.js";

export const examples = (...lines: string[]): string =>
  `\nExample${lines.length > 1 ? "s" : ""}:\n  ${lines.join("\n  ")}`;

/** `a, b or c`. */
export function oneOf(names: readonly string[]): string {
  return names.length < 2 ? names.join("") : `${names.slice(0, -1).join(", ")} or ${names.at(-1)}`;
}

/** For every command that may create the policy file. */
export function withOrigin(command: Command): Command {
  return command
    .addOption(new Option("--migrate", "if there is no policy file here, copy the one in ~/.sayso").conflicts("fresh"))
    .option("--fresh", "if there is no policy yet, start with no rules");
}

function withRequester(command: Command): Command {
  return command
    .option("--agent <name>", "whose rules apply (default: main)")
    .option("--session <name>", "the agent's session, or a cron job's name")
    .addOption(new Option("--kind <kind>", "who is asking").choices(["interactive", "cron", "subagent"]));
}

function withMachineFilter(command: Command, what: string): Command {
  return command
    .option("--machine <name>", `only ${what} this machine of a hub; local is the daemon's own`)
    .option("--owner <person>", `only ${what} this person's machines`);
}

function toPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 1 to 65535, or 0 for any free one.");
}

/** Commander would keep only the last of a repeated option, and a rule would then say less than was typed. */
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function registerDaemon(program: Command): void {
  program
    .command("demo")
    .description("try sayso in a temporary directory, with nothing to set up")
    .addHelpText("after", examples("sayso demo"))
    .action(async () => (await import("./demo.js")).demo());

  withOrigin(program.command("serve"))
    .description("run the daemon")
    .option("--web [port]", "also serve the web console on 127.0.0.1, and print its link", toPort)
    .addOption(new Option("--log-level <level>", "what to log").choices(["error", "warn", "info"]).default("info"))
    .addHelpText("after", examples("sayso serve", "sayso serve --web"))
    .action(async (options: ServeOptions, command: Command) =>
      (await import("./serve.js")).serve(locations(command), options),
    );
}

export function registerRequests(program: Command): void {
  withRequester(program.command("run"))
    .description("run a command under bash once it is allowed")
    .argument("[words...]", "after --, a program and its arguments")
    .option("-c, --command <text>", "the command line")
    .option("--purpose <text>", "why, shown on the card")
    .option("--detach", "if it has to wait, wait and run in the background, and resume the session with the result")
    .addHelpText(
      "after",
      "\nExits with the command's status, or 77 denied, 75 expired, 69 no daemon, 78 bad config, 64 bad usage.",
    )
    .addHelpText(
      "after",
      examples("sayso run -c 'git push origin main'", "sayso run --kind cron --session backup -- ./backup.sh --full"),
    )
    .action(async (words: string[], options: RunOptions, command: Command) => {
      process.exitCode = await (await import("./run.js")).run(locations(command), words, options);
    });

  program.command("run-detached", { hidden: true }).action(async (_: unknown, command: Command) => {
    await (await import("./detach.js")).runDetached(locations(command));
  });

  withRequester(program.command("check"))
    .description("explain the verdict on a command, without a daemon and without running it")
    .argument("[command]", "the command line, in quotes")
    .option("--cwd <dir>", "where it would run (default: here)")
    .option("--machine <name>", "apply the rules for this machine of a hub")
    .option("--policy <file>", "judge by this policy file alone")
    .addOption(
      new Option("--cases <file>", "check a list of expected verdicts, and fail if one differs").conflicts([
        "action",
        "screen",
      ]),
    )
    .option("--action", "the argument is an action, such as 'edit src/a.ts' or its JSON")
    .option("--screen", "with --action: apply only deny rules, ask rules and the guard")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      examples(
        "sayso check --agent claude-code 'npm test 2>&1 | tee test.log'",
        "sayso check --policy policy.json --cases cases.jsonl",
      ),
    )
    .action(async (text: string | undefined, options: CheckOptions, command: Command) => {
      process.exitCode = await (await import("./check/check.js")).check(locations(command), text, options);
    });

  withMachineFilter(program.command("pending"), "those of")
    .description("list the requests that wait for a decision")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sayso pending"))
    .action(async (options: MachineFilter & { json?: boolean }, command: Command) =>
      (await import("./pending.js")).listPending(locations(command), options),
    );

  program
    .command("approve")
    .description("decide a request")
    .usage(
      "<id>... [once | always | project | edits | session | exact | for <duration> | trust <duration> | deny [reason] | answer <words>]",
    )
    .argument("[words...]", "the ids and the decision, as in a chat; ids alone mean once")
    .option("--reason <text>", "for a denial: what to tell the agent")
    .option("--for <duration>", "how long a timed grant or trust lasts")
    .addHelpText(
      "after",
      "\n`project` trusts the request's project: its code then runs unasked, and can do all that you can.",
    )
    .addHelpText(
      "after",
      examples(
        "sayso approve k7m2pq always",
        "sayso approve k7m2pq project",
        "sayso approve k7m2pq for 2h",
        "sayso approve k7m2pq deny use staging",
      ),
    )
    .action(async (words: string[], options: { reason?: string; for?: string }, command: Command) =>
      (await import("./pending.js")).approve(locations(command), words, options),
    );
}

export function registerRules(program: Command): void {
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
      (await import("./rules.js")).showRules(locations(command), options),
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
    .option("--reason <text>", "told to the agent when a deny rule stops it")
    .addOption(
      new Option("--writes", "the rule is a glob of paths that are written").conflicts(["reads", "host", "tool"]),
    )
    .addOption(
      new Option("--reads", "the rule is a glob of paths that an agent's file tool reads").conflicts(["host", "tool"]),
    )
    .addOption(new Option("--host", "the rule is a glob of hosts that an agent fetches from").conflicts("tool"))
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
      new Option(
        "--project [dir]",
        "trust the project around this directory (default: here): its code runs unasked, and can do all that you can",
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
      (await import("./rules.js")).addRule(locations(command), text, options),
    );

  rules
    .command("remove")
    .description("remove rules by id")
    .argument("<ids...>", "as `sayso rules list` shows them")
    .addHelpText("after", examples("sayso rules remove 4hx7k2mq"))
    .action(async (ids: string[], _: unknown, command: Command) =>
      (await import("./rules.js")).removeRules(locations(command), ids),
    );

  withOrigin(rules.command("edit"))
    .description("open the whole policy in $VISUAL or $EDITOR, and save it if it is valid")
    .addHelpText("after", examples("sayso rules edit"))
    .action(async (options: Origin, command: Command) =>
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
      process.exitCode = await (await import("./prune-rules.js")).pruneRules(locations(command), options);
    });

  withMachineFilter(program.command("audit"), "the entries of")
    .description("show verdicts, decisions, refused presses, rule changes and continuations")
    .option("--agent <name>", "only this agent's")
    .option("--since <time>", "from this long ago (2h), or this date (2026-01-31)")
    .option("--until <time>", "up to then")
    .option(
      "--outcome <outcome>",
      "allowed, asked, denied, expired, withdrawn, refused, added, removed, delivered or failed",
    )
    .option("--search <text>", "only entries that hold all these words")
    .option("--limit <count>", "only the last so many (default: 50, but all with --since, --json or --csv)")
    .option("--json", "print one JSON object a line")
    .addOption(new Option("--csv", "print CSV, for a spreadsheet").conflicts("json"))
    .addHelpText("after", examples("sayso audit --agent claude-code --since 1d --outcome denied"))
    .action(async (options: AuditOptions, command: Command) =>
      (await import("./audit.js")).showAudit(locations(command), options),
    );
}
