import { HubSandbox } from "../support/hub.js";
import { waitFor } from "../support/wait.js";
import { test as withDatabase } from "./fixtures.js";

/** `test`, with two hubs that have yet to be started. They share a certificate, as those behind one name would. */
export const test = withDatabase.extend<{ hubs: [HubSandbox, HubSandbox] }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  hubs: async ({}, use) => {
    const hubs: [HubSandbox, HubSandbox] = [new HubSandbox(), new HubSandbox()];
    Object.assign(hubs[1].certificate, hubs[0].certificate);
    await use(hubs);
    await Promise.all(hubs.map((hub) => hub.close()));
  },
});

export function becomes(hub: HubSandbox, role: "active" | "standby", status = "ok") {
  return waitFor(async () => {
    const health = await hub.health();
    return health.role === role && health.status === status && health;
  });
}

/** A machine that tries the hubs in this order. */
export async function machineOf(hubs: HubSandbox[], name: string) {
  const machine = await (hubs[0] as HubSandbox).machine(name);
  machine.env.SAYSO_URL = hubs.map(({ url }) => url).join(",");
  return machine;
}
