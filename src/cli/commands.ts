// The commands that run the daemon or talk to it, and their help. Each loads its code only when it is run.
import { type Command, InvalidArgumentError, Option } from "commander";
import { hasCode, SaysoError } from "../base/error.js";
import type { MachineFilter } from "../model/machine.js";
import { examples, locations, withMachineFilter, withOrigin, withRequester } from "./options.js";
import type { RunOptions } from "./run.js";
import type { ServeOptions } from "./serve.js";

function toPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 1 to 65535, or 0 for any free one.");
}

/** The error for a hub that cannot be reached has no remedy of its own, since `doctor` reports it too. */
function withWayOut(error: unknown): never {
  if (!hasCode(error, "no_daemon") || error.remedy) throw error;
  throw new SaysoError(
    "no_daemon",
    error.problem,
    "sayso doctor checks the way there, and sayso uninstall takes sayso out",
  );
}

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
      process.exitCode = await (await import("./run.js")).run(locations(command), words, options).catch(withWayOut);
    });

  program.command("run-detached", { hidden: true }).action(async (_: unknown, command: Command) => {
    await (await import("./detach.js")).runDetached(locations(command));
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
      "<id>... [once | always | project | edits | session | exact | for <duration> | trust <duration> | deny [reason] | instead <command> | answer <words>]",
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
        "sayso approve k7m2pq instead git push --force-with-lease",
      ),
    )
    .action(async (words: string[], options: { reason?: string; for?: string }, command: Command) =>
      (await import("./approve.js")).approve(locations(command), words, options),
    );
}
