import { hasCode, messageOf } from "../../base/error.js";
import { quoteWords } from "../../base/quote.js";
import type { Locations } from "../../config/state.js";
import { installedService, locationArgs } from "../init/service.js";
import { type Finding, ok, problem, warning } from "./finding.js";
import { changedSinceStart, daemonHealth, type Health, outdatedText } from "./health.js";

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
    const stale = changedSinceStart(locations).map((file) =>
      warning(`${file} has changed since the daemon read it`, restart),
    );
    const findings = [ok("the daemon is running"), ...stale];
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
