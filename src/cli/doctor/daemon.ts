import { existsSync } from "node:fs";
import type { HealthReport } from "../../api/health.js";
import { hasCode, messageOf } from "../../base/error.js";
import type { Locations } from "../../config/state.js";
import { afterUpgrade, splitAtVersion } from "../../config/versioned-path.js";
import { readTextFile } from "../../files/text-file.js";
import { keptOutError } from "../../people/rights.js";
import { installedService } from "../init/service.js";
import { programsOf } from "../init/service-files.js";
import { daemonHealth, isActive, otherVersionText } from "../local-daemon.js";
import { commandToType } from "../self.js";
import { type Finding, ok, problem, warning } from "./finding.js";

const STANDBY = "the daemon is running as a standby, so it answers no agent until it takes over";

export interface DaemonState {
  findings: Finding[];
  health?: HealthReport;
  /** How to restart it. */
  restart: string;
}

export async function checkDaemon(locations: Locations): Promise<DaemonState> {
  const { stateDir, configFile } = locations;
  const service = installedService(locations);
  const serve = commandToType(locations, "serve");
  const restart = service?.hints.restart ?? `stop the daemon, and run: ${serve}`;
  try {
    const health = await daemonHealth(stateDir);
    if (!health) {
      const remedy = service
        ? `${restart}\nIf it stops again, see: ${service.hints.log}\nIf Node or sayso has moved: sayso init --service --force`
        : `${serve}, or to keep it running: sayso init --service`;
      return { restart, findings: [problem("no daemon is running, so connected agents can run no command", remedy)] };
    }
    const findings = [ok(isActive(health) ? "the daemon is running" : STANDBY)];
    const unread = health.config?.needsRestart.join(", ");
    if (unread) {
      findings.push(
        warning(`${configFile} has changed in what the daemon reads only when it starts: ${unread}`, restart),
      );
    }
    const otherVersion = otherVersionText(health);
    if (otherVersion) findings.push(warning(otherVersion, restart));
    if (health.config?.error) {
      const message = `the daemon keeps its last good config: ${health.config.error}`;
      findings.push(problem(message, "mend that; the daemon does not see this shell's variables"));
    }
    const keptOut = (health.config?.keptOut ?? []).map(keptOutError);
    findings.push(...keptOut.map(({ problem, remedy = "" }) => warning(problem, remedy)));
    if (health.policy.error) {
      findings.push(problem(`the daemon cannot use the policy: ${health.policy.error}`, "mend that"));
    }
    return { health, restart, findings };
  } catch (error) {
    const remedy = hasCode(error, "state_unsafe") ? "mend that first" : restart;
    return { restart, findings: [problem(`the daemon cannot be reached: ${messageOf(error)}`, remedy)] };
  }
}

/** A daemon runs on after its Node has been removed, so only its file tells that it will not start again. */
export function checkService(locations: Locations): Finding[] {
  const service = installedService(locations);
  if (!service) return [];
  const programs = programsOf(readTextFile(service.file, "config") ?? "");
  const remedy = commandToType(locations, "init", "--service", "--force");
  const subject = `the service in ${service.file}`;
  const missing = programs.paths.find((path) => !existsSync(programs.searches ? afterUpgrade(path) : path));
  if (missing) return [problem(`${subject} runs ${missing}, which does not exist`, remedy)];
  const pinned = !programs.searches && programs.paths.find((path) => splitAtVersion(path));
  return pinned ? [warning(`${subject} runs ${pinned}, which an upgrade of Node can remove`, remedy)] : [];
}
