import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { SaysoError } from "../base/error.js";
import { parseDocument } from "./jsonc.js";
import { defaultConfigFile, type Locations, policyFile } from "./state.js";
import { readTextFile } from "./text-file.js";

export const policySettingsSchema = z.strictObject({
  base: z
    .string()
    .min(1, "must name a file")
    .optional()
    .describe("A policy file that sayso reads and never writes, from the config file's directory"),
});

/** Only the file that `policy.base` names, for a command that must work without the chats' tokens. */
export function loadBaseFile(locations: Locations): string | undefined {
  const { stateDir, configFile: file } = locations;
  const text = readTextFile(file, "config");
  if (text === undefined && file !== defaultConfigFile(stateDir)) {
    throw new SaysoError("config_missing", `${file}: no such file`);
  }
  if (!text?.trim()) return undefined;
  const schema = z.looseObject({ policy: policySettingsSchema.optional() });
  return locateBase(parseDocument({ file, text, kind: "config" }, schema).policy?.base, locations);
}

/** Where the config's `policy.base` leads, if it has one. */
export function locateBase(written: string | undefined, { stateDir, configFile }: Locations): string | undefined {
  if (written === undefined) return undefined;
  const file = resolve(dirname(configFile), written.startsWith("~/") ? homedir() + written.slice(1) : written);
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  if (real(file) !== real(policyFile(stateDir))) return file;
  throw new SaysoError("config_invalid", `policy.base: ${file} is the file that sayso writes`, "name another file");
}
