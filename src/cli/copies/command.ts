// The commands that copy a state directory, and their help.
import type { Command } from "commander";
import { examples, locations } from "../options.js";

export function register(program: Command): void {
  program
    .command("backup")
    .description("copy the ledger, policy, config and .env, with or without a daemon")
    .argument("<dir>", "a new or empty directory, which then works as a state directory")
    .addHelpText("after", examples("sayso backup ~/backups/sayso-$(date +%F)"))
    .action(async (dir: string, _: unknown, command: Command) =>
      (await import("./backup.js")).backup(locations(command), dir),
    );

  program
    .command("migrate")
    .description("copy the ledger, policy and machines into PostgreSQL, once the daemon is stopped")
    .requiredOption("--to <url>", "an empty database; its password may be in PGPASSWORD")
    .addHelpText("after", examples("sayso migrate --to postgres://sayso@db.example.com/sayso"))
    .action(async (options: { to: string }, command: Command) =>
      (await import("./migrate.js")).migrate(locations(command), options.to),
    );
}
