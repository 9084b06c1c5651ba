// Keeps the commands that decide, and that show or change rules, from acting on files that no agent here is judged by.
import { existsSync } from "node:fs";
import { SaysoError } from "../../base/error.js";
import { isHubConfig } from "../../config/machine-config.js";
import { type Locations, policyFile } from "../../config/state.js";

/** For a machine whose agents ask a hub. */
export function assertHasOwnPolicy(locations: Locations, command: string): void {
  if (isHubConfig(locations)) return;
  const why = "agents on this machine ask a hub, which keeps the requests, the rules and the audit trail";
  if (!existsSync(policyFile(locations.stateDir)))
    throw new SaysoError("usage", why, `run sayso ${command} on the hub`);
  console.error(`sayso: ${why}. This acts only on ${locations.stateDir}.`);
}
