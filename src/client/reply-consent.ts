// A reply carries the user's authority, so a hub can give one only to a machine whose own config says that it may.
import { isTurnedOn } from "../base/config-switch.js";
import { type HubOptions, usesHub } from "./hub-address.js";

interface ReplyPlaces {
  stateDir: string;
  configFile: string;
  hubOptions?: HubOptions;
}

/** Why this machine takes no replies, with the remedy. Undefined if it takes them. A `SaysoClient` can be passed. */
export function whyNoReplies({ stateDir, configFile, hubOptions }: ReplyPlaces): string | undefined {
  if (!(hubOptions?.url || usesHub(stateDir)) || isTurnedOn(configFile, "replies")) return undefined;
  return `its machine takes no replies. To allow them, set "replies": true in ${configFile} on that machine`;
}
