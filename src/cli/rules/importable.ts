// Finds the rules that the agents on this machine have, and sayso has not.
import { existsSync } from "node:fs";
import { findProgram } from "../../../adapters/agents/install/find-program.js";
import type { Format } from "../../../adapters/import/conversion.js";
import type { Locations } from "../../config/state.js";
import { isWithin, lineage } from "../../paths/disk.js";
import { Projects } from "../../paths/projects.js";
import { localDisk } from "../local-disk.js";
import { commandToType } from "../self.js";
import { counted } from "../words.js";
import { planFiles, readImportFile } from "./import.js";
import type { Plan } from "./import-plan.js";

export interface Importable {
  format: Format;
  files: string[];
  plan: Plan;
}

/** Undefined if the agent is not here, or has nothing to add. It throws if any of the agent's files cannot be read. */
export async function findImportable(locations: Locations, format: Format): Promise<Importable | undefined> {
  const { home } = format;
  if (!home || !(existsSync(home.userDir()) || findProgram(home.program))) return undefined;
  const paths = new Set([...home.userFiles(), ...projectDirectories().flatMap(home.projectFiles)]);
  const read = await Promise.all([...paths].filter((path) => existsSync(path)).map(readImportFile));
  const files = read.filter(({ text }) => text.trim() !== "");
  if (files.length === 0) return undefined;
  const plan = await planFiles(locations, format, files);
  return plan.rules.some(({ isNew }) => isNew) ? { format, files: files.map(({ file }) => file), plan } : undefined;
}

/** From the root of the current project down to the current directory. */
function projectDirectories(): string[] {
  const here = process.cwd();
  const { own } = new Projects(localDisk(), here);
  if (own === undefined) return [];
  return lineage(here)
    .filter((directory) => isWithin(directory, own))
    .sort((a, b) => a.length - b.length);
}

/** Says how to see the rules, for someone who was not asked about them. */
export function importHint(locations: Locations, { format, files, plan }: Importable): string {
  const count = counted(plan.rules.filter(({ isNew }) => isNew).length, "rule");
  const command = commandToType(locations, "rules", "import", ...files, "--dry-run");
  return `${count} can be imported from ${format.title}. To see what would be added: ${command}`;
}
