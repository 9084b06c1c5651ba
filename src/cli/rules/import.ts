import { buffer } from "node:stream/consumers";
import type { Format, ImportContext, ImportFile } from "../../../adapters/import/conversion.js";
import { formatNamed, formatOf } from "../../../adapters/import/formats.js";
import { SaysoError } from "../../base/error.js";
import type { Locations } from "../../config/state.js";
import { NUL_PROBLEM, readTextFile, textOf } from "../../files/text-file.js";
import { canonicalAgent } from "../../policy/rule.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import { localDisk } from "../local-disk.js";
import { readWholePolicy } from "../storage/with-storage.js";
import { checkAgentName, editRules, stamp } from "./edit-rules.js";
import { type Plan, planImport } from "./import-plan.js";
import { masked, report } from "./import-report.js";

export interface ImportOptions extends FirstPolicyChoice {
  dryRun?: boolean;
  format?: string;
  agent?: string;
  from?: string;
  json?: boolean;
}

export async function importRules(locations: Locations, given: string[], options: ImportOptions): Promise<void> {
  const { agent, from, dryRun = false } = options;
  if (agent !== undefined) checkAgentName(agent);
  const named = options.format === undefined ? undefined : formatNamed(options.format);
  const files = await Promise.all([...new Set(given)].map(readImportFile));
  const empty = files.find(({ text }) => text.trim() === "");
  if (empty) throw new SaysoError("import_invalid", `${empty.file}: the file is empty`);
  const format = named ?? commonFormat(files);
  if (from !== undefined && !format.hasAgents)
    throw new SaysoError("usage", `--from: there is only one agent in ${format.title}`);

  const plan = await planFiles(locations, format, files, options);
  if (!dryRun) await addRules(locations, plan.rules, options);
  const json = { format: format.title, dryRun, added: plan.rules.filter(({ isNew }) => isNew).length, ...plan };
  const text = report(`Read as ${format.title}.`, plan, dryRun) + (dryRun ? " Nothing was changed." : "");
  console.log(options.json ? JSON.stringify(json, null, 2) : text);
}

/** `-` is standard input. */
export async function readImportFile(given: string): Promise<ImportFile> {
  const file = given === "-" ? "standard input" : given;
  const text = given === "-" ? textOf(await buffer(process.stdin), file, "import") : readTextFile(file, "import");
  if (text === undefined) throw new SaysoError("import_missing", `${file}: no such file`);
  if (text.includes("\0")) throw new SaysoError("import_invalid", `${file}: ${NUL_PROBLEM}`);
  return { file, text };
}

function commonFormat(files: ImportFile[]): Format {
  const [format, other] = new Set(files.map(formatOf));
  if (format && !other) return format;
  throw new SaysoError(
    "usage",
    `these files are ${format?.title} and ${other?.title}`,
    "import one agent's files at a time",
  );
}

/** What an agent's files would add to the policy. A deny or ask rule in any of them limits the allow rules of all. */
export async function planFiles(
  locations: Locations,
  format: Format,
  files: ImportFile[],
  options: ImportOptions = {},
): Promise<Plan> {
  const disk = localDisk();
  const context: ImportContext = {
    agent: options.agent && canonicalAgent(options.agent),
    from: options.from,
    disk,
    path: process.env.PATH ?? "",
    stateDir: locations.stateDir,
  };
  const conversion = format.convert(files, context);
  const { policy } = await readWholePolicy(locations, options);
  return masked(planImport(conversion, policy, disk, Date.now()));
}

/** Adds those that are new, and gives their number. */
export async function addRules(
  locations: Locations,
  rules: Plan["rules"],
  origin?: FirstPolicyChoice,
): Promise<number> {
  const by = stamp();
  const add = rules.flatMap(({ agent, list, rule, isNew }) =>
    isNew ? { agent, list, entry: { ...rule, ...by } } : [],
  );
  if (add.length > 0) await editRules(locations, { add }, origin);
  return add.length;
}
