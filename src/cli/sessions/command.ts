import type { Command } from "commander";
import type { MachineFilter } from "../../model/machine.js";
import { examples, locations, withMachineFilter } from "../options.js";

const SESSION = "its handle, its name or the start of its name (default: the only one that is live)";

export function register(program: Command): void {
  const sessions = program
    .command("sessions")
    .description("see what agents' sessions are doing, speak to them, and pause or stop them")
    .addHelpText("after", examples("sayso sessions list", "sayso sessions pause all"));
  const add = (name: string, description: string, ...lines: string[]): Command =>
    sessions
      .command(name)
      .description(description)
      .option("--json", "print JSON")
      .addHelpText("after", examples(...lines.map((line) => `sayso sessions ${name} ${line}`.trim())));

  withMachineFilter(add("list", "show what each session is doing", ""), "those of").action(
    async (options: MachineFilter & { json?: boolean }, command: Command) =>
      (await import("./list.js")).listAll(locations(command), options),
  );

  add("say", "give a session a message from you", "kq7m2 use the staging database", "'run the tests first'")
    .usage("[options] [session] <text...>")
    .argument("<words...>", "the session and the text, or the text alone as one argument. Options go before them")
    .addHelpText("after", "\nExits with 0 if it was delivered, 75 if it is kept and still waits, and 1 if it failed.")
    .action(async (words: string[], options: { json?: boolean }, command: Command) => {
      process.exitCode = await (await import("./say.js")).say(locations(command), words, options);
    });

  for (const [verb, description] of [
    ["pause", "make a session's next step wait"],
    ["continue", "end a pause or a stop"],
    ["stop", "end a session's turn, and refuse its steps until a person prompts it again"],
  ] as const) {
    add(verb, description, "kq7m2", verb === "stop" ? "" : "all")
      .argument("[session]", verb === "stop" ? SESSION : `all, or ${SESSION}`)
      .action(async (word: string | undefined, options: { json?: boolean }, command: Command) =>
        (await import("./hold.js")).hold(locations(command), verb, word, options),
      );
  }

  add("diff", "show what a session's latest turn has changed", "kq7m2")
    .argument("[session]", SESSION)
    .action(async (word: string | undefined, options: { json?: boolean }, command: Command) =>
      (await import("./diff.js")).showDiff(locations(command), word, options),
    );
}
