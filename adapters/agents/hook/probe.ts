// `sayso doctor` starts a hook, or a whole agent, with SAYSO_PROBE set. A hook that is reached then only leaves a mark.
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { locateStateDir } from "../../../src/base/state-dir.js";

export const PROBE_VARIABLE = "SAYSO_PROBE";

export function probeMarkOf(stateDir: string | undefined, probe: string): string {
  return join(locateStateDir(stateDir), `probe.${basename(probe)}`);
}

/** False if this call is no probe. */
export function answerProbe(stateDir: string | undefined): boolean {
  const probe = process.env[PROBE_VARIABLE];
  if (probe) writeFileSync(probeMarkOf(stateDir, probe), "", { mode: 0o600 });
  return !!probe;
}
