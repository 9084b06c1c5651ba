// Turns an action's deeds into what rules match. Writes go through the same code as a shell's.
import type { ActionSubject } from "../../model/assessment.js";
import { graver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import type { Disk } from "../../paths/disk.js";
import type { Projects } from "../../paths/projects.js";
import type { Access } from "../../policy/access-rules.js";
import { literal } from "../../shell/arg.js";
import type { Analysis } from "../../shell/effect.js";
import { Findings, type Scope } from "../../shell/findings.js";
import { addWrite } from "../../shell/runs/writes.js";
import { kindOf } from "./kinds.js";
import { spellingsOf } from "./paths.js";

/** All that the policy is asked about, for a command or an action. */
export interface Analysed {
  analysis: Analysis;
  accesses: Access[];
  /** Text in which the guard looks for sayso's own files. */
  guarded: string;
}

/** Throws `TooMuchWork` where it stops looking. */
export function analyseAction({ action, cwd, path }: ActionSubject, disk: Disk, projects: Projects): Analysed {
  const { writes = [], deletes = [], reads = [], reaches = [], guarded = "" } = kindOf(action).deeds(action);
  const spelled = (paths: string[]): string[] => paths.flatMap((one) => spellingsOf(one, { disk, cwd }));
  const findings = new Findings(disk, projects, path, {});
  const directories = [{ logical: projects.start, real: projects.start }];
  const state = { directories, lost: false, variables: new Map(), environments: [undefined] };
  const scope: Scope = { state, dialect: "bash", code: "", depth: 0 };
  const { analysis } = findings;

  for (const path of spelled(writes)) addWrite(findings, scope, { how: "open", path: literal(path) });
  for (const path of spelled(deletes)) addWrite(findings, scope, { how: "remove", path: literal(path) }, true);
  // Every path was resolved on the disk as it is now, which deleting a link on the way makes untrue.
  const stale = writes.length > 0 && analysis.changes.find((one) => disk.reliedOn.has(one.path));
  if (stale) findings.opaque(scope, phrase`it changes ${stale.path}, on which another of its parts depends`);

  const readings = new Map(
    spelled(reads)
      .map((one) => addRead(findings, one))
      .map((read) => [read.name, read]),
  );
  const accesses = [...reaches, ...readings.values()];
  analysis.gravest = accesses.reduce((gravest, { impact }) => graver(gravest, impact), analysis.gravest);
  return { analysis, accesses, guarded };
}

function addRead({ disk, credentials, analysis }: Findings, spelling: string): Access {
  const { path, certain } = disk.resolve(spelling);
  const directory = disk.inspect(path)?.kind === "directory";
  analysis.mentions.push({ args: [], directories: [path] });
  if (directory) analysis.scans.push({ path, hidden: true });
  const credential = credentials.namedBy(literal(spelling), "/", true) ?? credentials.at(path);
  const secret = (credential ?? (directory ? credentials.pickedBy({ path, hidden: true }) : undefined))?.path;
  const read = { kind: "reads", name: path, directory, sensitive: secret !== undefined || !certain } as const;
  return secret === undefined
    ? { ...read, impact: "look", does: phrase`reads ${path}` }
    : { ...read, impact: "outward", does: phrase`reads the credential ${secret}` };
}
