// Whether this machine can confine, and whether each connected agent's commands would be.
import { loadInstallers } from "../../../adapters/agents/agent-list.js";
import { findObstacle, isTurnedOff, withoutConfinement } from "../../client/confinement.js";
import type { Locations } from "../../config/state.js";
import { selfCommand } from "../self.js";
import { type Finding, ok, problem, warning } from "./finding.js";
import { wrappingOf } from "./wrapping.js";

export async function checkConfinement(locations: Locations): Promise<Finding[]> {
  if (isTurnedOff()) return [ok("confinement is turned off, by SAYSO_CONFINE=off")];
  const { stateDir } = locations;
  const target = { ...locations, self: selfCommand(), projectDir: process.cwd() };
  const { problem: cause, remedy = "mend that, and run sayso doctor again" } = await findObstacle(stateDir, {
    afresh: true,
  });
  const ofAgents = (await loadInstallers()).flatMap((installer): Finding[] => {
    const { title } = installer;
    const wrapping = wrappingOf(installer, target);
    if (!wrapping) return [];
    if (wrapping.hasOwnSandbox) return [ok(`${title}'s own sandbox is on, and sayso does not nest in it`)];
    const trouble = cause ? { message: "this machine cannot confine", remedy } : wrapping.trouble;
    if (!trouble) return [ok(`${title}'s commands run confined`)];
    if (wrapping.agents.some((agent) => withoutConfinement(stateDir, agent).hasConfined)) {
      return [
        problem(`${title} now asks about every command that it would confine: ${trouble.message}`, trouble.remedy),
      ];
    }
    // The machine's own finding has the remedy.
    return cause ? [] : [warning(`${title}'s commands run unconfined: ${trouble.message}`, trouble.remedy)];
  });
  const ofMachine = cause
    ? warning(`no command can be confined on this machine: ${cause}`, remedy)
    : ok("this machine can confine: a script was refused a read, a write and a connection");
  return [ofMachine, ...ofAgents];
}
