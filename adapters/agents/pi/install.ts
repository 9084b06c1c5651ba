import { join } from "node:path";
import { expandHome, homeDir } from "../../../src/base/state-dir.js";
import { pluginInstaller } from "../plugins/plugin-installer.js";

export const pi = pluginInstaller({
  name: "pi",
  title: "pi",
  program: "pi",
  resumeCommand: (program) => [program, "--session", "{session}", "-p", "{message}"],
  userDir: () => expandHome(process.env.PI_CODING_AGENT_DIR || join(homeDir(), ".pi", "agent")),
  folder: ".pi",
  pluginsFolder: "extensions",
  // It loads its extensions in order to list their options.
  proofRun: (program) => ({ command: [program, "--no-session", "--help"], env: { PI_OFFLINE: "1" } }),
  notes: ["Type /reload in any pi session that is open. A run with --no-extensions does not ask sayso."],
});
