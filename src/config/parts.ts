// Single parts of the config, for the commands and processes that must work without the chats' tokens.
import type { JSONPath } from "jsonc-parser";
import * as z from "zod";
import { locateBase } from "./base-file.js";
import { databaseUrl } from "./database.js";
import { loadPart } from "./load.js";
import { Routing } from "./routing.js";
import {
  approversShape,
  type Config,
  policySettingsSchema,
  programsSchema,
  type Resume,
  resumeSchema,
} from "./schema.js";
import type { Locations } from "./state.js";

const anywhere = (): boolean => true;
const uncheckedBlocks = z.record(z.string(), z.looseObject({}));

export function loadDatabaseUrl(locations: Locations): string | undefined {
  return loadPart(locations, { database: databaseUrl }).database;
}

export function loadBaseFile(locations: Locations): string | undefined {
  return locateBase(loadPart(locations, { policy: policySettingsSchema }).policy?.base, locations);
}

export function loadPrograms(locations: Locations): z.infer<typeof programsSchema> {
  return loadPart(locations, { programs: programsSchema }).programs ?? {};
}

/** Who may decide. An id with a variable that is not set here stays as it is written, and so still tells two accounts apart. */
export function loadApprovers(locations: Locations): Config {
  return loadPart(locations, approversShape, anywhere);
}

export function loadAgentNames(locations: Locations): string[] {
  return Object.keys(loadPart(locations, { agents: uncheckedBlocks }, anywhere).agents ?? {});
}

/** The `machine` of each of the hub's issuers. */
export function loadRunPools(locations: Locations): string[] {
  const issuers = z.array(z.looseObject({ machine: z.string() })).optional();
  const { hub } = loadPart(locations, { hub: z.looseObject({ issuers }) }, anywhere);
  return hub?.issuers?.map(({ machine }) => machine) ?? [];
}

/** Whether the config is that of a hub itself, or of a daemon on a database. */
export function isHubConfig(locations: Locations): boolean {
  const { hub, database } = loadPart(locations, { hub: z.unknown(), database: z.unknown() }, anywhere);
  return hub !== undefined || database !== undefined;
}

/**
 * One agent's `resume`, and the unchecked parts of the config that may hold secrets. Only that entry's variables must be
 * set, since a hook's environment is whatever its agent passes on.
 */
export function loadResume(locations: Locations, agent: string): { resume: Resume; config: Config } | undefined {
  const shape = { agents: uncheckedBlocks, channels: uncheckedBlocks, database: z.string() };
  const config = loadPart(locations, shape, anywhere) as Config;
  const { agents = {} } = config;
  const written = new Routing({ agents }).resume(agent);
  // It may come from the block of "*" or "default".
  const block = written && Object.keys(agents).find((name) => agents[name]?.resume === written);
  if (block === undefined) return undefined;

  const isElsewhere = ([, name, key]: JSONPath): boolean => name !== block || key !== "resume";
  const entry = z.object({ [block]: z.object({ resume: resumeSchema }) });
  const resume = loadPart(locations, { agents: entry }, isElsewhere).agents?.[block]?.resume;
  return resume && { resume, config };
}
