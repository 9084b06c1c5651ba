import type { Command } from "commander";
import { exitSoon } from "../exit.js";
import { examples, locations } from "../options.js";
import type { DoctorOptions } from "./doctor.js";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("check the files, the daemon, the chats, the agents and the rules, and say what to mend")
    .option("--strict", "count warnings as problems")
    .option("--json", "print JSON")
    .addHelpText("after", "\nIt changes nothing. Exits with 1 if there is a problem, else 0.")
    .addHelpText("after", examples("sayso doctor"))
    .action(async (options: DoctorOptions, command: Command) => {
      process.exitCode = await (await import("./doctor.js")).doctor(locations(command), options).finally(exitSoon);
    });
}
