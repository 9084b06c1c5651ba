import { hash } from "node:crypto";
import type { Host } from "../base/host.js";
import type { ActionSubject, Subject } from "../model/assessment.js";
import { rawTextOf } from "../model/subject.js";
import { Budget, TooDeep, TooMuchWork } from "../paths/budget.js";
import { Disk, parentOf } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import { analyse } from "../shell/analyse.js";
import type { Analysis } from "../shell/effect.js";
import { analyseAction } from "./actions/analyse-action.js";
import { essenceOf } from "./actions/kinds.js";

const MAX_SCRIPT_BYTES = 256 * 1024;
const MAX_SCRIPTS_READ = 64;

function facts({ calls, changes, scripts, implied }: Analysis, host: Host): unknown[] {
  // Whether a target exists yet decides what is listed below it, and that is no drift.
  const changed = new Set(changes.map((change) => change.path));
  const places = [...changed].filter((path) => path === "/" || !changed.has(parentOf(path)));
  const programs = calls.map((call) => call.path);
  const contents = [...scripts].map((path, index) => {
    return [path, host.digest(path, index < MAX_SCRIPTS_READ ? MAX_SCRIPT_BYTES : 0)];
  });
  return [programs, places, contents, ...implied];
}

/** Whether a file exists is among them, since a card tells a new file from one that is overwritten. */
function actionFacts(subject: ActionSubject, disk: Disk, cwd: string): unknown[] {
  const { analysis, accesses } = analyseAction(subject, disk, new Projects(disk, cwd));
  const places = analysis.changes.map(({ path }) => [path, disk.inspect(path)?.kind, !!disk.inspect(path)?.sharedId]);
  return [places, accesses.map(({ name, directory }) => [name, directory])];
}

/** Changes when the same text would now run another program or script, or read or write somewhere else. Throws if the disk fails. */
export function fingerprint(subject: Subject, host: Host): string {
  const essence = essenceOf(subject.action);
  if (essence) return hash("sha256", JSON.stringify(essence));
  const parts: unknown[] = [rawTextOf(subject)];
  try {
    const disk = new Disk(host, new Budget());
    const cwd = disk.resolve(subject.cwd).path;
    parts.push(cwd, subject.action ? actionFacts(subject, disk, cwd) : facts(analyse(subject, disk), host));
  } catch (error) {
    // The approver was told that the command could not be checked, so there is only its text to hold it to.
    if (!(error instanceof TooMuchWork || error instanceof TooDeep)) throw error;
  }
  return hash("sha256", JSON.stringify(parts));
}
