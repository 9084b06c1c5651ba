import { statSync } from "node:fs";
import { quoteWords } from "../../base/quote.js";
import { hubFile } from "../../client/hub-address.js";
import { envFile, type Locations, ledgerFile, policyFile } from "../../config/state.js";
import { type Finding, ok, problem, warning } from "./finding.js";

export function checkModes({ stateDir, configFile }: Locations): Finding[] {
  if (!statSync(stateDir, { throwIfNoEntry: false })) return [];
  const secretFiles = [envFile(stateDir), hubFile(stateDir)];
  const paths = [stateDir, configFile, policyFile(stateDir), ...secretFiles, ledgerFile(stateDir)];
  const findings = paths.flatMap((path): Finding[] => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    // Root may provide a file that the user cannot change.
    if (stats.uid !== process.getuid?.() && (stats.uid !== 0 || path === stateDir)) {
      return [problem(`${path} belongs to another user`, "use one of your own")];
    }
    const remedy = quoteWords(["chmod", stats.isDirectory() ? "700" : "600", path]);
    if (stats.mode & 0o022)
      return [problem(`${path} can be written by other users`, `check what it holds, then: ${remedy}`)];
    if (!(stats.mode & 0o077)) return [];
    return [(secretFiles.includes(path) ? problem : warning)(`${path} can be read by other users`, remedy)];
  });
  return findings.length > 0 ? findings : [ok(`${stateDir} and its files are private`)];
}
