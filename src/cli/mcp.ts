import type { Command } from "commander";
import { durationOption } from "../../adapters/agents/hook/options.js";
import { kindAndJob } from "../../adapters/agents/parking/run-settings.js";
import { examples, locations } from "./options.js";

const DEFAULT_HOLD_MS = 45_000; // Many clients give up on a call after 60 seconds.

export function register(program: Command): void {
  program
    .command("mcp")
    .description("serve a run_command tool over MCP on standard input and output, for agents without hooks")
    .option("--agent <id>", "whose rules and settings apply", "mcp")
    .option("--session <id>", "the session that its requests belong to (default: the client's, if it tells)")
    .option("--wait <duration>", 'how long a call waits before it answers "pending" (default: 45s)')
    .addHelpText(
      "after",
      examples('in the agent\'s MCP settings: {"command": "sayso", "args": ["mcp", "--agent", "editor"]}'),
    )
    .action(async (flags: { agent: string; session?: string; wait?: string }, command: Command) => {
      const holdMs = durationOption("--wait", flags.wait) ?? DEFAULT_HOLD_MS;
      const { serveMcp } = await import("../../adapters/agents/mcp/server.js");
      serveMcp({ ...locations(command), agent: flags.agent, session: flags.session, holdMs, ...kindAndJob() });
    });
}
