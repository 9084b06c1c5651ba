import { channelsSchema } from "../../adapters/chat/platforms.js";
import { TerminalChannel } from "../../adapters/chat/terminal/channel.js";
import { localOperator } from "../approvals/operator.js";
import { messageOf } from "../base/error.js";
import { checkStateDir } from "../base/state-dir.js";
import { LiveConfig } from "../config/live-config.js";
import { loadConfig } from "../config/load.js";
import { secretsIn } from "../config/secrets.js";
import type { Locations } from "../config/state.js";
import { startDaemon } from "../daemon.js";
import type { FirstPolicyChoice } from "../store/first-policy.js";
import { EXIT } from "./exit.js";
import { hasTerminal } from "./foreground.js";
import { hasJoinedHub } from "./hub/joined.js";
import { createLog } from "./log.js";

export interface ServeOptions extends FirstPolicyChoice {
  logLevel: string;
  web?: true | number;
}

export async function serve(locations: Locations, options: ServeOptions): Promise<void> {
  checkStateDir(locations.stateDir);
  const written = loadConfig(locations, channelsSchema);
  const config = { ...written };
  if (options.web === true) config.web ||= true;
  else if (options.web !== undefined) config.web = { port: options.web };
  const log = createLog(options.logLevel, secretsIn(config));
  if (hasJoinedHub(locations)) {
    log.warn(
      "agents on this machine ask a hub, and not this daemon; to change that: sayso join --leave, or unset SAYSO_URL",
    );
  }
  // An SDK's stray rejection must not take the gate down, and its error object may hold a token.
  process.on("unhandledRejection", (error) => log.error(`unexpected: ${messageOf(error)}`));
  const signalled = new Promise((resolve) => {
    process.on("SIGINT", resolve).on("SIGTERM", resolve);
    // Node undoes what nohup asks for, so a daemon that is not on a terminal ignores the hang-up itself.
    process.on("SIGHUP", process.stdout.isTTY ? resolve : () => undefined);
  });

  const user = localOperator("terminal").name;
  const terminal = hasTerminal()
    ? new TerminalChannel({ user, input: process.stdin, output: process.stdout })
    : undefined;
  const liveConfig = new LiveConfig(locations, channelsSchema, written, log);
  const daemon = await startDaemon({ ...locations, config, liveConfig, origin: options, log, terminal });
  // Not in the log, which may be turned down or shipped elsewhere.
  if (daemon.web) console.log(`Console: ${daemon.web.link}`);
  log.info(`ready, in ${locations.stateDir}`);
  if (terminal) log.info("cards appear here; type /approve <id> once|always|deny");
  else if (!daemon.web && Object.keys(config.channels ?? {}).length === 0) {
    log.warn(
      "no chat is set up (see `sayso init`): list requests with `sayso pending`, and answer with `sayso approve <id> once|always|deny`",
    );
  }

  const failure = await Promise.race([signalled.then(() => undefined), daemon.displaced]);
  await daemon.stop();
  if (failure) log.error(failure.message);
  else log.info("stopped");
  // The SDKs leave timers and sockets behind.
  process.exit(failure ? EXIT.failed : 0);
}
