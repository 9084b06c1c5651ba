// On a machine whose agents ask a hub, the state directory's own rules, requests and daemon concern no agent.
import { existsSync } from "node:fs";
import { SaysoError } from "../../base/error.js";
import { usesHub } from "../../client/hub-address.js";
import { isHubConfig } from "../../config/parts.js";
import { type Locations, policyFile } from "../../config/state.js";

const ASKS_HUB = "agents on this machine ask a hub, which keeps the requests, the rules and the audit trail";

/** Whether this machine's agents ask a hub, and it is not one itself. */
export function hasJoinedHub(locations: Locations): boolean {
  return usesHub(locations.stateDir) && !isHubConfig(locations);
}

/** Refuses a command that belongs on the hub. Where the machine has a policy of its own too, it only says so. */
export function assertHasOwnPolicy(locations: Locations, command: string): void {
  if (!hasJoinedHub(locations)) return;
  if (!existsSync(policyFile(locations.stateDir))) {
    const remedy = command === "init" ? "connect them with: sayso install AGENT" : `run sayso ${command} on the hub`;
    throw new SaysoError("usage", ASKS_HUB, remedy);
  }
  console.error(`sayso: ${ASKS_HUB}. This acts only on ${locations.stateDir}.`);
}
