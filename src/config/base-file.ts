import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { SaysoError } from "../base/error.js";
import { expandHome } from "../base/state-dir.js";
import { type Locations, policyFile } from "./state.js";

/** Where the config's `policy.base` leads, if it has one. */
export function locateBase(written: string | undefined, { stateDir, configFile }: Locations): string | undefined {
  if (written === undefined) return undefined;
  const file = resolve(dirname(configFile), expandHome(written));
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  if (real(file) !== real(policyFile(stateDir))) return file;
  throw new SaysoError("config_invalid", `policy.base: ${file} is the file that sayso writes`, "name another file");
}
