// The commands for a hub and its machines, and their help.
import type { Command } from "commander";
import { usesHub } from "../../client/hub-address.js";
import { examples, locations } from "../options.js";
import type { JoinOptions } from "./join.js";
import type { AddMachineOptions, RotateOptions } from "./machines.js";

const HUB_ONLY = ["init", "pending", "approve", "sessions", "rules", "audit", "backup", "machines", "people"];

export function register(program: Command): void {
  program.hook("preAction", async (_program, command) => {
    const name = (command.parent === program ? command : command.parent)?.name() ?? "";
    if (!HUB_ONLY.includes(name) || !usesHub(locations(command).stateDir)) return;
    (await import("./joined.js")).assertHasOwnPolicy(locations(command), name);
  });

  const machines = program
    .command("machines")
    .description("on a hub: list, add, rotate and remove the machines that may use it")
    .addHelpText("after", examples("sayso machines list", "sayso machines add laptop"));

  machines
    .command("list", { isDefault: true })
    .description("show each machine, its owner, its last use, and whether its agents are gated")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sayso machines list"))
    .action(async (options: { json?: boolean }, command: Command) =>
      (await import("./machines.js")).listMachines(locations(command), options),
    );

  machines
    .command("add")
    .description("add a machine, and print its token once")
    .argument("<name>", "what cards, rules and the audit trail call it")
    .option("--owner <person>", "who answers for it, from `people` in the config")
    .option("--agents <globs>", "the agents that it may ask as, with commas between (default: any)")
    .option("--for <duration>", "let the token expire, such as after 90d; `ever` if it shall not")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      "\nA name that was used before keeps its owner, agents and expiry, unless a flag changes them.",
    )
    .addHelpText("after", examples("sayso machines add laptop", "sayso machines add ci --agents 'ci-*' --for 90d"))
    .action(async (name: string, options: AddMachineOptions, command: Command) =>
      (await import("./machines.js")).addMachine(locations(command), name, options),
    );

  machines
    .command("rotate")
    .description("give a machine a new token, with the same owner, agents and expiry")
    .argument("<name>")
    .option("--overlap <duration>", "how long the old token still works; 0 for one that has leaked", "1h")
    .option("--for <duration>", "let the new token expire after this long instead; `ever` if it shall not")
    .option("--json", "print JSON")
    .addHelpText("after", examples("sayso machines rotate laptop --overlap 0", "sayso machines rotate ci --for 90d"))
    .action(async (name: string, options: RotateOptions, command: Command) =>
      (await import("./machines.js")).rotateMachine(locations(command), name, options),
    );

  machines
    .command("remove")
    .description("refuse a machine's token from its next request on")
    .argument("<name>")
    .addHelpText("after", examples("sayso machines remove laptop"))
    .action(async (name: string, _: unknown, command: Command) =>
      (await import("./machines.js")).removeMachine(locations(command), name),
    );

  program
    .command("people")
    .description("where daemons share a database: let a removed person back in")
    .addHelpText("after", examples("sayso people restore ana"))
    .command("restore")
    .description("give back what the active daemon's config lists, after it was taken out of another daemon's")
    .argument("<name>", "a person, or the id of an account that is not in `people`")
    .addHelpText("after", examples("sayso people restore ana"))
    .action(async (name: string, _: unknown, command: Command) =>
      (await import("./people.js")).restorePerson(locations(command), name),
    );

  program
    .command("join")
    .description("make this machine's agents ask a hub")
    .argument("[url]", "the hub's URL, or several with commas between")
    .option("--token <token>", "a token in place of a code, or - to be asked (default: SAYSO_TOKEN, or piped input)")
    .option("--name <name>", "with a code: what to call this machine, after its owner's name (default: its host name)")
    .option("--ca <file>", "the certificate to trust, if no public authority signed the hub's (default: SAYSO_CA)")
    .option("--replies", "let this machine's owner speak to its sessions from a chat")
    .option("--leave", "forget the hub, and ask a daemon on this machine again")
    .addHelpText("after", examples("sayso join https://hub.example.com:7298"))
    .action(async (url: string | undefined, options: JoinOptions, command: Command) =>
      (await import("./join.js")).join(locations(command), url, options),
    );
}
