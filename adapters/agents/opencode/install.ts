import { join } from "node:path";
import { homeDir } from "../../../src/base/state-dir.js";
import { pluginInstaller } from "../plugins/plugin-installer.js";

export const opencode = pluginInstaller({
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  resumeCommand: (program) => [program, "run", "--session", "{session}", "{message}"],
  userDir: () => join(process.env.XDG_CONFIG_HOME || join(homeDir(), ".config"), "opencode"),
  folder: ".opencode",
  pluginsFolder: "plugins",
  proofRun: (program) => ({ command: [program, "debug", "config"] }),
  notes: ["Restart any OpenCode session that is open."],
});
