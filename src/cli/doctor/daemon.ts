import { existsSync } from "node:fs";
import { hasCode, messageOf } from "../../base/error.js";
import { quoteWords } from "../../base/quote.js";
import type { Locations } from "../../config/state.js";
import { readTextFile } from "../../config/text-file.js";
import { afterUpgrade, splitAtVersion } from "../../config/versioned-path.js";
import { installedService, locationArgs } from "../init/service.js";
import { programsOf } from "../init/service-files.js";
import { changedSinceStart, daemonHealth, type Health, isActive, outdatedText } from "../local-daemon.js";
import { type Finding, ok, problem, warning } from "./finding.js";

export interface DaemonState {
  findings: Finding[];
  health?: Health;
  /** How to restart it. */
  restart: string;
}

export async function checkDaemon(locations: Locations): Promise<DaemonState> {
  const { stateDir } = locations;
  const service = installedService(locations);
  const serve = quoteWords(["sayso", ...locationArgs(locations), "serve"]);
  const restart = service?.hints.restart ?? `stop the daemon, and run: ${serve}`;
  try {
    const health = await daemonHealth(stateDir);
    if (!health) {
      const remedy = service
        ? `${restart}\nIf it stops again, see: ${service.hints.log}\nIf Node or sayso has moved: sayso init --service --force`
        : `${serve}, or to keep it running: sayso init --service`;
      return { restart, findings: [problem("no daemon is running, so connected agents can run no command", remedy)] };
    }
    const stale = unreadChanges(locations, health).map((change) => warning(change, restart));
    const findings = [ok(`the daemon is running${isActive(health) ? "" : ", as a standby"}`), ...stale];
    const outdated = outdatedText(health);
    if (outdated) findings.push(warning(outdated, restart));
    if (health.policy.error) {
      findings.push(problem(`the daemon cannot use the policy file: ${health.policy.error}`, "mend that"));
    }
    return { health, restart, findings };
  } catch (error) {
    const remedy = hasCode(error, "state_unsafe") ? "mend that first" : restart;
    return { restart, findings: [problem(`the daemon cannot be reached: ${messageOf(error)}`, remedy)] };
  }
}

/** Version 0.1.0 takes up no change of its config, and does not say so. */
function unreadChanges(locations: Locations, { config }: Health): string[] {
  if (!config) return changedSinceStart(locations).map((file) => `${file} has changed since the daemon read it`);
  const keys = config.needsRestart.join(", ");
  return keys ? [`${locations.configFile} has changed in what the daemon reads only when it starts: ${keys}`] : [];
}

/** A daemon runs on after its Node has been removed, so only its file tells that it will not start again. */
export function checkService(locations: Locations): Finding[] {
  const service = installedService(locations);
  if (!service) return [];
  const programs = programsOf(readTextFile(service.file, "config") ?? "");
  const remedy = quoteWords(["sayso", ...locationArgs(locations), "init", "--service", "--force"]);
  const subject = `the service in ${service.file}`;
  const missing = programs.paths.find((path) => !existsSync(programs.searches ? afterUpgrade(path) : path));
  if (missing) return [problem(`${subject} runs ${missing}, which does not exist`, remedy)];
  const pinned = !programs.searches && programs.paths.find((path) => splitAtVersion(path));
  return pinned ? [warning(`${subject} runs ${pinned}, which an upgrade of Node can remove`, remedy)] : [];
}
