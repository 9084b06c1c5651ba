import { type Command, Option } from "commander";
import { AGENT_NAMES } from "../../../adapters/agents/agent-list.js";
import type { TokenKey } from "../../../adapters/chat/platform.js";
import { PLATFORM_NAMES, PLATFORMS } from "../../../adapters/chat/platform-list.js";
import { exitSoon } from "../exit.js";
import { examples, locations, withOrigin } from "../options.js";
import { oneOf } from "../words.js";
import type { InitOptions } from "./options.js";

const commaList = (value: string, earlier: string[] | false = []): string[] => [
  ...(earlier || []),
  ...value.split(/[\s,]+/).filter(Boolean),
];

function variablesFor(key: TokenKey): string {
  const tokens = Object.values(PLATFORMS).flatMap((platform) => platform.tokens);
  return oneOf(tokens.filter((token) => token.key === key).map((token) => token.variable));
}

export function register(program: Command): void {
  withOrigin(program.command("init"))
    .description("set sayso up: a chat, starter rules, a service and your agents")
    .addOption(
      new Option("--platform <name>", "where cards go; none uses the browser").choices([...PLATFORM_NAMES, "none"]),
    )
    .option("--token <token>", `the bot's token (default: ${variablesFor("token")})`)
    .option("--app-token <token>", `Slack's app-level token (default: ${variablesFor("appToken")})`)
    .option("--api-url <url>", "another address for the platform's API")
    .option("--approver <ids>", "who may decide; with this, no code has to be sent", commaList)
    .option(
      "--chat <ids>",
      "where cards go (default: where the code is sent, or the approvers' direct messages)",
      commaList,
    )
    .option("--timeout <duration>", "how long to wait for the code", "10m")
    .option("--starter-rules", "allow looking; ask about publishing, merging and what can lose work")
    .option("--no-starter-rules", "add no rules")
    .option("--import-rules", "import the rules that your agents have, except a project's allow rules")
    .option("--no-import-rules", "do not look for rules to import")
    .option("--service", "keep the daemon running as a systemd or launchd user service")
    .option("--no-service", "do not install or restart a service")
    .option("--agents <names>", `connect these: ${AGENT_NAMES.join(", ")}`, commaList)
    .option("--no-agents", "connect no agent")
    .option("-y, --yes", "ask nothing, and take the starter rules, the service and the agents that are found")
    .option("--force", "replace this platform's settings, its token or the service's file")
    .addHelpText(
      "after",
      examples(
        "sayso init",
        "TELEGRAM_BOT_TOKEN=... sayso init --platform telegram --starter-rules --service --agents claude-code",
        "sayso init --platform none --yes",
      ),
    )
    .action(async (options: InitOptions, command: Command) =>
      (await import("./init.js")).init(locations(command), options).finally(exitSoon),
    );
}
