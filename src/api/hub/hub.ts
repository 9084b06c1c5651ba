import { dirname } from "node:path";
import type { HubConfig } from "../../config/schema.js";
import { type HubParts, hubApi } from "./hub-api.js";
import { type HubListener, listenAsHub, Strangers } from "./listener.js";

/** Opens the hub's port. This folder is loaded only where the config has a hub. */
export function startHub(
  parts: Omit<HubParts, "onKnown">,
  config: HubConfig,
  configFile: string,
): Promise<HubListener> {
  const strangers = new Strangers();
  const api = hubApi({ ...parts, onKnown: (socket) => strangers.remove(socket) });
  return listenAsHub(api, { config, directory: dirname(configFile), strangers, log: parts.log });
}
