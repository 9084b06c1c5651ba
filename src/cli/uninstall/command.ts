import type { Command } from "commander";
import { AGENT_NAMES } from "../../../adapters/agents/agent-list.js";
import { examples, locations } from "../options.js";
import { oneOf } from "../words.js";

export function register(program: Command): void {
  program
    .command("uninstall")
    .description("take out every hook and setting that sayso put in, and its service; rules and history are kept")
    .argument("[agent]", `only from this agent, and leave the service: ${oneOf(AGENT_NAMES)}`)
    .option("--dry-run", "say what would be taken out, and change nothing")
    .addHelpText("after", examples("sayso uninstall --dry-run", "sayso uninstall codex"))
    .action(async (agent: string | undefined, { dryRun = false }: { dryRun?: boolean }, command: Command) => {
      process.exitCode = await (await import("./uninstall.js")).uninstall(locations(command), agent, dryRun);
    });
}
