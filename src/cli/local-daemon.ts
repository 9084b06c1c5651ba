// What a command asks of the daemon in its state directory.
import manifest from "../../package.json" with { type: "json" };
import type { HealthReport } from "../api/health.js";
import { SECOND } from "../base/duration.js";
import { hasCode } from "../base/error.js";
import { callDaemon } from "../client/transport.js";

export function callOperator(stateDir: string, method: "GET" | "POST", path: string, body?: object): Promise<unknown> {
  return callDaemon({ stateDir, socket: "operator.sock", method, path, body });
}

export const isActive = (health: HealthReport | undefined): boolean =>
  health !== undefined && health.role !== "standby";

/** Undefined if no daemon runs. Throws if one does and gives no answer. */
export async function daemonHealth(stateDir: string): Promise<HealthReport | undefined> {
  try {
    const call = { stateDir, socket: "agent.sock", method: "GET", path: "/v1/health", silenceMs: 10 * SECOND } as const;
    return (await callDaemon(call)) as HealthReport;
  } catch (error) {
    if (hasCode(error, "no_daemon")) return undefined;
    throw error;
  }
}

/** Says that the daemon's version is not this program's, if so. An upgrade leaves the daemon running. */
export function otherVersionText({ version }: HealthReport): string | undefined {
  if (version === manifest.version) return undefined;
  return `the daemon runs another version of sayso than this command, which is ${manifest.version}`;
}

export async function warnIfOtherVersion(stateDir: string): Promise<void> {
  // If the daemon does not answer, the command's own call says so.
  const health = await daemonHealth(stateDir).catch(() => undefined);
  const text = health && otherVersionText(health);
  if (text) console.error(`sayso: ${text}; restart it (sayso doctor says how)`);
}
