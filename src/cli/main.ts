import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { codeOf, messageOf } from "../base/error.js";
import { visible } from "../base/visible.js";
import { register as audit } from "./audit/command.js";
import { register as check } from "./check/command.js";
import { registerDaemon, registerRequests } from "./commands.js";
import { register as copies } from "./copies/command.js";
import { register as doctor } from "./doctor/command.js";
import { endOptions } from "./end-options.js";
import { EXIT, exitStatusFor } from "./exit.js";
import { register as gemini } from "./gemini.js";
import { register as hook } from "./hook.js";
import { register as hub } from "./hub/command.js";
import { register as init } from "./init/command.js";
import { register as install } from "./install.js";
import { register as mcp } from "./mcp.js";
import { examples } from "./options.js";
import { register as rules } from "./rules/command.js";
import { register as sessions } from "./sessions/command.js";
import { register as undo } from "./undo/command.js";
import { register as uninstall } from "./uninstall/command.js";

const COMMANDS: ((program: Command) => void)[] = [
  registerDaemon,
  init,
  install,
  uninstall,
  registerRequests,
  sessions,
  undo,
  check,
  rules,
  audit,
  hub,
  copies,
  doctor,
  gemini,
  hook,
  mcp,
];

const program = new Command("sayso")
  .description(manifest.description)
  .version(manifest.version)
  .option("--state-dir <dir>", "where sayso keeps its files (default: SAYSO_STATE_DIR, else ~/.sayso)")
  .option("--config <file>", "the config file (default: config.json in the state directory)")
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", examples("sayso demo    try it, with nothing to set up", "sayso init    set it up"))
  .exitOverride();
for (const register of COMMANDS) register(program);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE" && codeOf(error) !== "EIO") throw error;
});

try {
  await program.parseAsync(endOptions(process.argv));
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  } else {
    // Whatever had started before the failure must not keep the process alive.
    process.stderr.write(`sayso: ${visible(messageOf(error))}\n`, () => process.exit(exitStatusFor(error)));
  }
}
