import * as z from "zod";
import { parseDocument } from "./jsonc.js";
import { loadConfig } from "./load.js";
import type { Channels, Config } from "./schema.js";
import type { Locations } from "./state.js";
import { readTextFile } from "./text-file.js";

/** The config of a machine that uses a hub, which matters only for resuming. Any chats in it are left unchecked. */
export function loadMachineConfig(locations: Locations): Config {
  return loadConfig(locations, Object.assign(z.custom<Channels>(), { userIdForms: {} }));
}

/** Whether the config is that of a hub itself, or of a daemon on a database. It needs no variable to be set. */
export function isHubConfig({ configFile: file }: Locations): boolean {
  const text = readTextFile(file, "config");
  if (!text?.trim()) return false;
  const config = parseDocument({ file, text, kind: "config" }, z.looseObject({}));
  return "hub" in config || "database" in config;
}
