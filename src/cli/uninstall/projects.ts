import { existsSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { InstallRecord } from "../../../adapters/agents/install/install-record.js";
import { hasCode, messageOf } from "../../base/error.js";
import type { Locations } from "../../config/state.js";
import type { Ledger } from "../../ledger/ledger.js";
import { runDirectories } from "../../sessions/courier/run-record.js";
import { readLedger } from "../storage/local-ledger.js";
import { fromLedger } from "../storage/with-storage.js";

/**
 * The directories that may have a hook. Released versions kept no record, so these include every directory that an
 * agent has worked in, and those above it. `problems` say which sources could not be read.
 */
export async function findProjects(locations: Locations): Promise<{ projects: string[]; problems: string[] }> {
  const record = new InstallRecord(locations.stateDir);
  const problems = record.damage ? [record.damage] : [];
  const inLedger = await directoriesInLedger(locations).catch((error: unknown) => void problems.push(messageOf(error)));
  const used = [process.cwd(), ...runDirectories(locations.stateDir), ...(inLedger ?? [])];
  const nearby = new Set(used.filter((directory) => isAbsolute(directory)).flatMap(withParents));
  return {
    projects: [...new Set([...record.projects, ...[...nearby].filter((directory) => existsSync(directory))])],
    problems: problems.map((problem) => `Some projects may have been missed: ${problem}`),
  };
}

async function directoriesInLedger(locations: Locations): Promise<string[] | undefined> {
  const list = (ledger: Ledger): Promise<string[]> => ledger.read.sessions.localDirectories();
  try {
    return await fromLedger(locations, list);
  } catch (error) {
    if (!hasCode(error, "config_invalid", "config_unreadable", "config_missing")) throw error;
    return readLedger(locations.stateDir, list);
  }
}

function withParents(directory: string): string[] {
  return directory === dirname(directory) ? [directory] : [directory, ...withParents(dirname(directory))];
}
