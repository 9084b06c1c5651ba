import { loadInstallers } from "../../../adapters/agents/agent-list.js";
import { SECOND } from "../../base/duration.js";
import { findObstacle, isTurnedOff } from "../../client/confinement.js";
import { findHub, type HubAddress } from "../../client/hub-address.js";
import { HubTransport } from "../../client/hub-transport.js";
import type { Locations } from "../../config/state.js";
import { selfCommand } from "../self.js";

/** Whether the hub's policy only observes an agent that this machine may ask as. */
type HubObserving = { observes?: boolean } | undefined;

/** Tells this machine's hub, if it has one, which agents are connected and whether it can confine. It never fails. */
export async function reportToHub(locations: Locations, given?: HubAddress): Promise<HubObserving> {
  try {
    const address = given ?? findHub(locations.stateDir);
    if (!address) return undefined;
    const target = { ...locations, self: selfCommand(), projectDir: process.cwd() };
    const agents = (await loadInstallers()).filter((each) => each.isInstalled(target)).map(({ name }) => name);
    const confines = !isTurnedOff() && !(await findObstacle(locations.stateDir)).problem;
    const call = { method: "POST", path: "/v1/machine", body: { agents, confines }, silenceMs: 3 * SECOND } as const;
    return (await new HubTransport(address).call(call)) as HubObserving;
  } catch {
    // No verdict depends on it, and `doctor` says what is wrong with the way to the hub.
    return undefined;
  }
}
