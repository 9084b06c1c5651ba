import type { LinkHealth } from "../../cards/link.js";
import { codeOf } from "../../client/error.js";
import { callDaemon } from "../../client/transport.js";
import { SECOND } from "../../config/duration.js";

export interface Health {
  channels: Partial<Record<string, LinkHealth>>;
}

/** Undefined if no daemon runs. Throws if one does and gives no answer. */
export async function daemonHealth(stateDir: string): Promise<Health | undefined> {
  try {
    const call = { stateDir, socket: "agent.sock", method: "GET", path: "/v1/health", silenceMs: 10 * SECOND } as const;
    return (await callDaemon(call)) as Health;
  } catch (error) {
    if (codeOf(error) === "no_daemon") return undefined;
    throw error;
  }
}
