import { formatDuration } from "../../base/duration.js";
import { messageOf } from "../../base/error.js";
import type { Locations } from "../../config/state.js";
import { snapshotsPath } from "../../snapshots/files.js";
import { gitIn } from "../../snapshots/git.js";
import { LIMITS } from "../../snapshots/limits.js";
import { allTroubles, areTurnedOff } from "../../snapshots/standing.js";
import { type Finding, ok, warning } from "./finding.js";

export async function checkSnapshots(locations: Locations): Promise<Finding[]> {
  if (areTurnedOff(locations)) return [ok("snapshots are turned off, so sayso undo can take nothing new back")];
  const folder = snapshotsPath(locations.stateDir, "projects");
  try {
    await gitIn(folder, folder)(["version"]);
  } catch (error) {
    return [warning(`no project gets snapshots: ${messageOf(error)}`, "install git")];
  }
  const remedy = "mend that, and they come back by themselves; docs/reference/undo.md has the limits";
  return [
    ok(`snapshots are kept in ${folder} for ${formatDuration(LIMITS.keptMs)}, with ignored files such as .env`),
    ...allTroubles(locations.stateDir).map(({ root, why }) => warning(`${root} gets no snapshots: ${why}`, remedy)),
  ];
}
