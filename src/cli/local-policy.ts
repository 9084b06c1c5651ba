import { loadBaseFile } from "../config/base-file.js";
import type { Locations } from "../config/state.js";
import { snapshotWithBase } from "../store/based-store.js";
import { readPolicy } from "../store/first-policy.js";
import type { Snapshot } from "../store/store.js";

/** The policy that a daemon would use here, with its base. It needs none of the chats' tokens, and writes nothing. */
export function readWholePolicy(locations: Locations): Snapshot {
  return snapshotWithBase(readPolicy(locations.stateDir), loadBaseFile(locations));
}
