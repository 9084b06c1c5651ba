import { isRoot, needs } from "./needs.js";
import { SAYSO, type Sandbox } from "./sandbox.js";

/** The options of a test that starts anything unprivileged. */
export const UNPRIVILEGED = isRoot ? needs("setpriv") : {};

/** Starts `sayso ...args` so that file modes bind it. Root must first give up its right to ignore them. */
export function startUnprivileged(box: Sandbox, args: string[]) {
  if (!isRoot) return box.start(args);
  const dropped = ["--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"];
  return box.spawn("setpriv", [...dropped, process.execPath, SAYSO, ...args]);
}

export async function serveUnprivileged(box: Sandbox) {
  const daemon = startUnprivileged(box, ["serve"]);
  await daemon.waitForOutput(/ready, in /);
  return daemon;
}
