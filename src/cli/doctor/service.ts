import { existsSync } from "node:fs";
import { quoteWords } from "../../base/quote.js";
import type { Locations } from "../../config/state.js";
import { readTextFile } from "../../config/text-file.js";
import { afterUpgrade, splitAtVersion } from "../../config/versioned-path.js";
import { installedService, locationArgs } from "../init/service.js";
import { programsOf } from "../init/service-files.js";
import { type Finding, problem, warning } from "./finding.js";

/** A daemon runs on after its Node has been removed, so only its file tells that it will not start again. */
export function checkService(locations: Locations): Finding[] {
  const service = installedService(locations);
  if (!service) return [];
  const programs = programsOf(readTextFile(service.file, "config") ?? "");
  const remedy = quoteWords(["sayso", ...locationArgs(locations), "init", "--service", "--force"]);
  const subject = `the service in ${service.file}`;
  const missing = programs.paths.find((path) => !existsSync(programs.searches ? afterUpgrade(path) : path));
  if (missing) return [problem(`${subject} runs ${missing}, which does not exist`, remedy)];
  const pinned = !programs.searches && programs.paths.find((path) => splitAtVersion(path));
  return pinned ? [warning(`${subject} runs ${pinned}, which an upgrade of Node can remove`, remedy)] : [];
}
