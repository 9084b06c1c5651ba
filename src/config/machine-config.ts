// What a machine that uses a hub reads of its own config.
import * as z from "zod";
import { SaysoError } from "../base/error.js";
import { parseDocument } from "./jsonc.js";
import { expander, readConfigText } from "./load.js";
import { Routing } from "./routing.js";
import { type Config, type Resume, resumeSchema } from "./schema.js";
import type { Locations } from "./state.js";
import { readTextFile } from "./text-file.js";

const agentsOnly = z.looseObject({ agents: z.record(z.string(), z.looseObject({})).optional() });

/**
 * One agent's `resume`, and the unchecked config around it. Only that entry's variables must be set, since a hook's
 * environment is whatever its agent passes on.
 */
export function loadResume(locations: Locations, agent: string): { resume: Resume; config: Config } | undefined {
  const { stateDir, configFile: file } = locations;
  const text = readConfigText(locations);
  if (!text?.trim()) return undefined;
  const expand = expander(stateDir);
  const unexpanded = new Map<unknown, unknown>();
  const mapString = (value: string): string => {
    try {
      return expand(value);
    } catch (error) {
      unexpanded.set(value, error);
      return value;
    }
  };
  const config: Config = parseDocument({ file, text, kind: "config", mapString }, agentsOnly);
  const written = new Routing({ agents: config.agents }).resume(agent);
  if (!written) return undefined;
  for (const value of Object.values(written).flat()) if (unexpanded.has(value)) throw unexpanded.get(value);
  const { data: resume } = resumeSchema.safeParse(written);
  if (!resume) throw new SaysoError("config_invalid", `its resume in ${file} is not valid`, "sayso doctor says why");
  return { resume, config };
}

/** Whether the config is that of a hub itself, or of a daemon on a database. It needs no variable to be set. */
export function isHubConfig({ configFile: file }: Locations): boolean {
  const text = readTextFile(file, "config");
  if (!text?.trim()) return false;
  const config = parseDocument({ file, text, kind: "config" }, z.looseObject({}));
  return "hub" in config || "database" in config;
}
