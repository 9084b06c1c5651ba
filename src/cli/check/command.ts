import { type Command, Option } from "commander";
import { examples, locations, withRequester } from "../options.js";
import type { CheckOptions } from "./options.js";

export function register(program: Command): void {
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
    .option("--confine", "judge as for a requester that can confine, whether this machine can or not")
    .option("--no-confine", "judge as for one that cannot")
    .option("--by-person", "judge as for `sayso run`, whose commands only a rule with confined: true confines")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      examples(
        "sayso check --agent claude-code 'npm test 2>&1 | tee test.log'",
        "sayso check --policy policy.json --cases cases.jsonl",
      ),
    )
    .action(async (text: string | undefined, options: CheckOptions, command: Command) => {
      process.exitCode = await (await import("./check.js")).check(locations(command), text, options);
    });
}
