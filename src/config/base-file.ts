import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { SaysoError } from "../base/error.js";
import { loadPart, readConfigText } from "./load.js";
import { policySettingsSchema } from "./schema.js";
import { type Locations, policyFile } from "./state.js";

/** The base's file, for a command that must work without the chats' tokens. */
export function loadBaseFile(locations: Locations): string | undefined {
  const schema = z.looseObject({ policy: policySettingsSchema.optional() });
  return locateBase(loadPart(locations, readConfigText(locations), schema)?.policy?.base, locations);
}

/** Where the config's `policy.base` leads, if it has one. */
export function locateBase(written: string | undefined, { stateDir, configFile }: Locations): string | undefined {
  if (written === undefined) return undefined;
  const file = resolve(dirname(configFile), written.startsWith("~/") ? homedir() + written.slice(1) : written);
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  if (real(file) !== real(policyFile(stateDir))) return file;
  throw new SaysoError("config_invalid", `policy.base: ${file} is the file that sayso writes`, "name another file");
}
