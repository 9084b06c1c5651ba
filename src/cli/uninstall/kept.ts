import { existsSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { quoteWords } from "../../base/quote.js";
import { hubFile, usesHub } from "../../client/hub-address.js";
import { loadDatabaseUrl } from "../../config/parts.js";
import { envFile, type Locations, ledgerFile, policyFile } from "../../config/state.js";

/** What uninstalling leaves, and how to be rid of that too. */
export function keptLines(locations: Locations): string[] {
  const { stateDir, configFile } = locations;
  const places: [what: string, path: string][] = [
    ["rules", policyFile(stateDir)],
    ["config", configFile],
    ["chat tokens", envFile(stateDir)],
    ["hub token", hubFile(stateDir)],
    ["history", ledgerFile(stateDir)],
    ["snapshots", join(stateDir, "snapshots")],
  ];
  const kept = places.filter(([, path]) => existsSync(path)).map(([what, path]) => `  ${what.padEnd(12)} ${path}`);
  return [
    ...(kept.length > 0 ? ["Kept:", ...kept] : []),
    ...(existsSync(stateDir) ? [howToDelete(locations)] : []),
    ...(hasDatabase(locations) ? ["The rules and the history in PostgreSQL stay until you drop that database."] : []),
    ...(usesHub(stateDir)
      ? ["This machine's token holds until it is revoked. Have this run on the hub: sayso machines remove NAME"]
      : []),
    "To remove the package: npm uninstall --global sayso",
  ];
}

function howToDelete({ stateDir, configFile }: Locations): string {
  // `--state-dir` can name any directory, and a command that is printed gets pasted.
  if (!basename(stateDir).includes("sayso"))
    return `To delete these, remove ${stateDir}, unless it holds other files of yours.`;
  const outside = configFile.startsWith(stateDir + sep) ? [] : [configFile];
  return `To delete all that sayso has stored here: ${quoteWords(["rm", "-rf", stateDir, ...outside])}`;
}

function hasDatabase(locations: Locations): boolean {
  try {
    return loadDatabaseUrl(locations) !== undefined;
  } catch {
    return false; // Uninstalling needs no config that can be read.
  }
}
