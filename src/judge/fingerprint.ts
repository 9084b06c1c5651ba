import { hash } from "node:crypto";
import { analyse, type Invocation } from "../shell/analyse.js";
import { Budget, TooDeep, TooMuchWork } from "../shell/budget.js";
import { Disk, parentOf } from "../shell/disk.js";
import type { Analysis } from "../shell/effect.js";
import type { Host } from "../shell/host.js";

const MAX_SCRIPT_BYTES = 256 * 1024;
const MAX_SCRIPTS_READ = 64;

function facts({ calls, changes, scripts }: Analysis, host: Host): unknown[] {
  // Whether a target exists yet decides what is listed below it, and that is no drift.
  const changed = new Set(changes.map((change) => change.path));
  const places = [...changed].filter((path) => path === "/" || !changed.has(parentOf(path)));
  const programs = calls.map((call) => call.path);
  const contents = [...scripts].map((path, index) => {
    return [path, host.digest(path, index < MAX_SCRIPTS_READ ? MAX_SCRIPT_BYTES : 0)];
  });
  return [programs, places, contents];
}

/** Changes when the same text would now run another program or script, or write somewhere else. Throws if the disk fails. */
export function fingerprint(subject: Invocation, host: Host): string {
  const parts: unknown[] = [subject.command];
  try {
    const disk = new Disk(host, new Budget());
    parts.push(disk.resolve(subject.cwd).path, facts(analyse(subject, disk), host));
  } catch (error) {
    // The approver was told that the command could not be checked, so there is only its text to hold it to.
    if (!(error instanceof TooMuchWork || error instanceof TooDeep)) throw error;
  }
  return hash("sha256", JSON.stringify(parts));
}
