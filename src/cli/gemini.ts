import { constants } from "node:os";
import type { Command } from "commander";
import { variableSettings } from "../../adapters/agents/parking/run-settings.js";
import { RUN_VARIABLES, unhiddenName } from "../sessions/waking/run-variables.js";
import { examples } from "./options.js";
import { selfCommand } from "./self.js";

export function register(program: Command): void {
  program
    .command("gemini")
    .description("start a headless Gemini CLI that leaves the asking to sayso")
    .argument("[options...]", "Gemini CLI's own options")
    .option("--program <path>", "where Gemini CLI is", "gemini")
    .option("--no-policies", "keep its own approvals, as when resuming a run that had them")
    .allowUnknownOption()
    .addHelpText("after", examples('sayso gemini -p "publish the release"'))
    .action(async (words: string[], flags: { program: string; policies: boolean }) => {
      variableSettings(); // A bad value is refused now, rather than at every command.
      for (const name of RUN_VARIABLES) if (name in process.env) process.env[unhiddenName(name)] = process.env[name];
      const { launchGemini } = await import("../../adapters/agents/gemini/launcher.js");
      const end = await launchGemini(words, { ...flags, self: selfCommand() });
      process.exitCode = typeof end === "number" ? end : 128 + constants.signals[end];
    });
}
