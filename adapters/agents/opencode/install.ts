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
  hasDialogs: true,
  // Before it loads any plugin, it has npm fetch a package that sayso's does not need.
  proofRun: (program) => ({
    command: [program, "debug", "config"],
    env: { npm_config_offline: "true", OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
  }),
  notes: [
    "Restart any OpenCode session that is open.",
    "OpenCode asks sayso nothing under --pure, or if the plugin fails to load. `sayso doctor` checks that it loads.",
  ],
});
