import { findObstacle, isTurnedOff } from "../../client/confinement.js";
import type { Setup } from "./options.js";

const MEANING =
  "A confined command can write only in its project and /tmp, sees none of your credentials, and reaches only the hosts that you allow.";

/** Says whether this machine can confine. Setup goes on either way. */
export async function reportConfinement({ locations, dialog }: Setup): Promise<void> {
  if (isTurnedOff()) return;
  const { problem, remedy } = await findObstacle(locations.stateDir, { afresh: true });
  if (!problem) {
    dialog.done(`This machine can confine, so an agent's builds, tests and scripts will run confined.\n${MEANING}`);
    return;
  }
  const way = remedy ? `To mend that, ${remedy}. Then run: sayso doctor` : "sayso doctor checks it again.";
  dialog.warn(`Commands will run unconfined, with all your rights: ${problem}.\n${MEANING}\n${way}`);
}
