import { AGENT_NAMES, loadInstallers } from "../../../adapters/agents/agent-list.js";
import { Rehearsal } from "../../../adapters/agents/install/rehearsal.js";
import { SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import { usesHub } from "../../client/hub-address.js";
import type { Locations } from "../../config/state.js";
import { EXIT } from "../exit.js";
import { reportToHub } from "../hub/report.js";
import { selfCommand } from "../self.js";
import { leaveAgent } from "./agents.js";
import { keptLines } from "./kept.js";
import { endProcesses } from "./processes.js";
import { findProjects } from "./projects.js";
import { UninstallReport } from "./report.js";

/** Resolves with the status to exit with. */
export async function uninstall(locations: Locations, only: string | undefined, isDryRun: boolean): Promise<number> {
  const installers = (await loadInstallers()).filter(({ name }) => only === undefined || name === only);
  if (installers.length === 0) {
    throw new SaysoError("usage", `sayso knows no agent "${only}": choose one of ${AGENT_NAMES.join(", ")}`);
  }
  const report = new UninstallReport(isDryRun);
  const { projects, problems } = await findProjects(locations);
  for (const problem of problems) report.failed(problem);

  // The hooks go before the daemon, since a hook without a daemon blocks its agent.
  const target = { ...locations, self: selfCommand() };
  const leaveAgents = (): void => {
    for (const installer of installers) leaveAgent(installer, target, projects, report);
  };
  if (isDryRun) new Rehearsal().run(leaveAgents);
  else leaveAgents();
  if (!isDryRun && report.hasRemoved && usesHub(locations.stateDir)) await reportToHub(locations);
  if (only === undefined) await endProcesses(locations, report);

  if (!report.hasRemoved && report.failures.size === 0) console.log("Found nothing to take out.");
  report.printNotes();
  const rest = only === undefined ? keptLines(locations) : ["All else stays. To take that out too: sayso uninstall"];
  console.log(`\n${rest.map(visibleLine).join("\n")}`);
  report.printFailures();
  return report.failures.size > 0 ? EXIT.failed : 0;
}
