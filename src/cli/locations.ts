import { resolve } from "node:path";
import type { Command } from "commander";
import { locateStateDir } from "../base/state-dir.js";
import { defaultConfigFile, type Locations } from "../config/state.js";

export function locations(command: Command): Locations {
  const options = command.optsWithGlobals<{ stateDir?: string; config?: string }>();
  const stateDir = locateStateDir(options.stateDir);
  return { stateDir, configFile: options.config ? resolve(options.config) : defaultConfigFile(stateDir) };
}
