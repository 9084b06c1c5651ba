import type { Command } from "commander";
import { HOOKED_AGENT_NAMES } from "../../adapters/agents/agent-list.js";
import { examples } from "./options.js";
import { oneOf } from "./words.js";

/** Only the help: bin.ts answers hook calls before the CLI is loaded. */
export function register(program: Command): void {
  program
    .command("hook")
    .description("answer an agent's hook call on standard input; `sayso install` sets this up")
    .argument("<agent>", oneOf(HOOKED_AGENT_NAMES))
    .option("--agent <id>", "whose rules and settings apply (default: the agent's name)")
    .option("--kind <kind>", "mark requests as interactive, cron or subagent")
    .option("--park-after <duration>", "stop a headless run after this long, and resume it once the request is settled")
    .option("--deadline <duration>", "deny after this long (default: 10s less than the agent's default hook timeout)")
    .option("--pid <pid>", "the agent's process (default: the hook's parent)")
    .option("--keyboard", "claude-code: open its own dialog too; needs the PermissionRequest hook as well")
    .option("--shell-only", "answer for the shell alone, and not for edits, fetches, tool calls, questions or plans")
    .option("--card-after <duration>", "claude-code: hold a card back while its dialog is up (default: 10s)")
    .option("--report", "for an event that decides nothing: tell the daemon of it, and always succeed")
    .addHelpText("after", "\nFor one run, SAYSO_PARK_AFTER, SAYSO_KIND and SAYSO_JOB win over --park-after and --kind.")
    .addHelpText("after", examples("sayso hook claude-code --park-after 2m < input.json"));
}
