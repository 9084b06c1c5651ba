// Makes sure that a machine which uses a hub has its courier. src/sessions/courier/background.ts is its code.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { checkStateDir } from "../base/state-dir.js";
import type { HubOptions } from "./hub-address.js";
import { callDaemon } from "./transport.js";

/** Tells the courier of a session, and of what that is to be resumed with. */
export interface CourierGreeting {
  agent: string;
  session: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The process's input. */
export interface CourierOrder {
  stateDir: string;
  configFile: string;
  hubOptions: HubOptions;
  greeting: CourierGreeting;
}

/** The build puts it beside each bundle that can start it. */
const SCRIPT = join(import.meta.dirname, "courier.js");
const ANSWER_WITHIN_MS = 1000;

/** False if no courier answers. */
export function greet({ stateDir, greeting: body }: CourierOrder): Promise<boolean> {
  const call = { method: "POST", path: "/greeting", body, silenceMs: ANSWER_WITHIN_MS } as const;
  return callDaemon({ ...call, stateDir, socket: "remote.sock" }).then(
    () => true,
    () => false,
  );
}

/** Starts the courier if none runs. Without a state directory there is none, and the hub says so to whoever needs it. */
export async function summonCourier(order: CourierOrder): Promise<void> {
  if (!checkStateDir(order.stateDir) || (await greet(order))) return;
  const child = spawn(process.execPath, [SCRIPT], { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.on("error", () => undefined).unref();
  // A hook exits at once, so the order must have left by then.
  await new Promise<void>((resolve) => child.stdin.on("error", () => resolve()).end(JSON.stringify(order), resolve));
}
