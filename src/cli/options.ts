// The options and help that several commands share.
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { locateStateDir } from "../base/state-dir.js";
import { defaultConfigFile, type Locations } from "../config/state.js";

/** Where `--state-dir` and `--config` lead. */
export function locations(command: Command): Locations {
  const options = command.optsWithGlobals<{ stateDir?: string; config?: string }>();
  const stateDir = locateStateDir(options.stateDir);
  return { stateDir, configFile: options.config ? resolve(options.config) : defaultConfigFile(stateDir) };
}

export const examples = (...lines: string[]): string =>
  `\nExample${lines.length > 1 ? "s" : ""}:\n  ${lines.join("\n  ")}`;

/** For every command that may create the policy file. */
export function withOrigin(command: Command): Command {
  return command
    .addOption(new Option("--migrate", "if there is no policy file here, copy the one in ~/.sayso").conflicts("fresh"))
    .option("--fresh", "if there is no policy yet, start with no rules");
}

export function withRequester(command: Command): Command {
  return command
    .option("--agent <name>", "whose rules apply (default: main)")
    .option("--session <name>", "the agent's session, or a cron job's name")
    .addOption(new Option("--kind <kind>", "who is asking").choices(["interactive", "cron", "subagent"]));
}

export function withMachineFilter(command: Command, what: string): Command {
  return command
    .option("--machine <name>", `only ${what} this machine of a hub; local is the daemon's own`)
    .option("--owner <person>", `only ${what} this person's machines`);
}
