import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { callOperator } from "../local-daemon.js";

export async function restorePerson({ stateDir }: Locations, name: string): Promise<void> {
  await callOperator(stateDir, "POST", `/v1/people/${encodeURIComponent(name)}/restore`);
  console.log(visibleLine(`Restored ${name}, who now has all that the active daemon's config lists.`));
}
