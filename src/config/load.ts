import * as z from "zod";
import { SaysoError } from "../base/error.js";
import { databaseUrl } from "./database.js";
import { readEnvFile } from "./env-file.js";
import { parseDocument } from "./jsonc.js";
import {
  approversSchema,
  type Channels,
  type ChannelsSchema,
  type Config,
  configSchema,
  programsSchema,
} from "./schema.js";
import { defaultConfigFile, envFile, type Locations } from "./state.js";
import { readTextFile } from "./text-file.js";

const VARIABLE = /\$?\$\{\s*([A-Za-z_]\w*)\s*\}/g;
const PADDING = /^[\s\u200b]+|[\s\u200b]+$/g;

/** The environment wins over .env, whose values stay out of process.env so that no child process gets them. */
export function loadConfig<C extends Channels>(locations: Locations, channels: ChannelsSchema<C>): Config<C> {
  const text = readConfigText(locations);
  const mapString = expander(locations.stateDir);
  if (!text?.trim()) return {};
  return parseDocument({ file: locations.configFile, text, kind: "config", mapString }, configSchema(channels));
}

/** Only `database`. Its own variables must be set, and no others. */
export function loadDatabaseUrl(locations: Locations): string | undefined {
  const source = { file: locations.configFile, text: readConfigText(locations) ?? "", kind: "config" } as const;
  if (!source.text.trim()) return undefined;
  const { database } = parseDocument(source, z.looseObject({ database: z.unknown().optional() }));
  if (database === undefined) return undefined;
  const expand = expander(locations.stateDir);
  const mapString = (value: string): string => (value === database ? expand(value) : value);
  return parseDocument({ ...source, mapString }, z.looseObject({ database: databaseUrl })).database;
}

/** Fills in a value's variables, and throws for one that is not set. */
export function expander(stateDir: string): (value: string) => string {
  const variables = readEnvFile(envFile(stateDir));
  const expand = (whole: string, name: string): string => {
    if (whole.startsWith("$$")) return whole.slice(1);
    const value = process.env[name] || variables.get(name);
    if (!value) throw new SaysoError("config_env_missing", `set ${name} in the environment or in ${envFile(stateDir)}`);
    return value;
  };
  return (value) => value.replace(VARIABLE, expand).replace(PADDING, "");
}

/** Only `programs`, for a command that must work without the chats' tokens. */
export function loadPrograms({ configFile: file }: Locations): z.infer<typeof programsSchema> {
  const text = readTextFile(file, "config");
  if (!text?.trim()) return {};
  const schema = z.looseObject({ programs: programsSchema.optional() });
  return parseDocument({ file, text, kind: "config" }, schema).programs ?? {};
}

/** Only who may decide. A variable that is not set here stays as it is written, and so still tells two accounts apart. */
export function loadApprovers(locations: Locations): Config {
  return loadPart(locations, readTextFile(locations.configFile, "config"), approversSchema) ?? {};
}

/** Reads the keys that the schema names, whatever the rest of the config lacks. */
export function loadPart<T>(
  { stateDir, configFile: file }: Locations,
  text: string | undefined,
  schema: z.ZodType<T>,
): T | undefined {
  if (!text?.trim()) return undefined;
  const variables = readEnvFile(envFile(stateDir));
  const expand = (whole: string, name: string): string => process.env[name] || variables.get(name) || whole;
  const mapString = (value: string): string => value.replace(VARIABLE, expand).replace(PADDING, "");
  return parseDocument({ file, text, kind: "config", mapString }, schema);
}

/** Only the usual config file may be missing. */
export function readConfigText({ stateDir, configFile: file }: Locations): string | undefined {
  const text = readTextFile(file, "config");
  if (text === undefined && file !== defaultConfigFile(stateDir)) {
    throw new SaysoError("config_missing", `${file}: no such file`);
  }
  return text;
}
