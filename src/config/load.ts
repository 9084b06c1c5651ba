import * as z from "zod";
import { SaysoError } from "../base/error.js";
import { readEnvFile } from "./env-file.js";
import { parseDocument } from "./jsonc.js";
import { type Channels, type Config, configSchema, programsSchema } from "./schema.js";
import { defaultConfigFile, envFile, type Locations } from "./state.js";
import { readTextFile } from "./text-file.js";

/** The environment wins over .env, whose values stay out of process.env so that no child process gets them. */
export function loadConfig<C extends Channels>(locations: Locations, channels: z.ZodType<C>): Config<C> {
  const { stateDir, configFile: file } = locations;
  const text = readTextFile(file, "config");
  if (text === undefined && file !== defaultConfigFile(stateDir)) {
    throw new SaysoError("config_missing", `${file}: no such file`);
  }
  const variables = readEnvFile(envFile(stateDir));
  if (!text?.trim()) return {};
  const expand = (whole: string, name: string): string => {
    if (whole.startsWith("$$")) return whole.slice(1);
    const value = process.env[name] || variables.get(name);
    if (!value) throw new SaysoError("config_env_missing", `set ${name} in the environment or in ${envFile(stateDir)}`);
    return value;
  };
  const mapString = (value: string): string =>
    value.replace(/\$?\$\{\s*([A-Za-z_]\w*)\s*\}/g, expand).replace(/^[\s\u200b]+|[\s\u200b]+$/g, "");
  return parseDocument({ file, text, kind: "config", mapString }, configSchema(channels));
}

/** Only `programs`, for a command that must work without the chats' tokens. */
export function loadPrograms({ configFile: file }: Locations): z.infer<typeof programsSchema> {
  const text = readTextFile(file, "config");
  if (!text?.trim()) return {};
  const schema = z.looseObject({ programs: programsSchema.optional() });
  return parseDocument({ file, text, kind: "config" }, schema).programs ?? {};
}
