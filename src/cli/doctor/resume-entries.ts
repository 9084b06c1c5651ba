// Whether each connected agent still has the `resume` entry that installing gave it.
import { findAgent, loadInstallers } from "../../../adapters/agents/agent-list.js";
import { gateLines } from "../../../adapters/agents/hook/hook-lines.js";
import type { Installer } from "../../../adapters/agents/install/installer.js";
import { Routing } from "../../config/routing.js";
import type { Config } from "../../config/schema.js";
import type { Locations } from "../../config/state.js";
import { selfCommand } from "../self.js";
import { type Finding, problem, warning } from "./finding.js";
import { wrappingOf } from "./wrapping.js";

export async function checkResumeEntries({ agents }: Config, locations: Locations): Promise<Finding[]> {
  const routing = new Routing({ agents });
  const target = { ...locations, self: selfCommand() };
  return (await loadInstallers()).flatMap((installer) => {
    const { dialect } = findAgent(installer.name) ?? {};
    // An agent whose runs sayso does not know is never resumed.
    if (dialect && !dialect.runs) return [];
    const namesIn = (projectDir?: string): string[] => wrappingOf(installer, { ...target, projectDir })?.agents ?? [];
    const userWide = namesIn();
    const all = new Set([...userWide, ...namesIn(process.cwd())]);
    const lacking = [...all].filter((agent) => !routing.resume(agent));
    return lacking.map((agent) => {
      const gone = `${agent} has no resume entry in ${locations.configFile}`;
      const scope = userWide.includes(agent) ? "" : " --project";
      const remedy = `run sayso install ${installer.name}${scope} again, with the options that you gave it before`;
      return parksUnasked(installer, agent, locations)
        ? problem(`${gone}, so its runs park and are never resumed`, remedy)
        : warning(`${gone}, so a run that parks is never resumed, and no reply reaches one that has ended`, remedy);
    });
  });
}

/** Whether its runs park with no variable to say so. OpenClaw, which has no hook, always parks them. */
function parksUnasked({ name }: Installer, agent: string, { stateDir }: Locations): boolean {
  const { dialect } = findAgent(name) ?? {};
  const lines = gateLines({ name, runs: dialect?.runs, directory: process.cwd(), stateDir, agent });
  return !dialect || lines.some((line) => line.parkAfterMs !== undefined);
}
