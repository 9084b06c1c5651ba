import * as z from "zod";
import { loadConfig } from "./load.js";
import type { Channels, Config } from "./schema.js";
import type { Locations } from "./state.js";

/** The config of a machine that uses a hub, which matters only for resuming. Any chats in it are left unchecked. */
export function loadMachineConfig(locations: Locations): Config {
  return loadConfig(locations, z.custom<Channels>());
}
