import { FORMATS } from "../../../adapters/import/formats.js";
import { messageOf } from "../../base/error.js";
import { EXIT } from "../exit.js";
import { addRules } from "../rules/import.js";
import type { Plan } from "../rules/import-plan.js";
import { report } from "../rules/import-report.js";
import { findImportable, type Importable, importHint } from "../rules/importable.js";
import { counted } from "../words.js";
import type { Setup } from "./options.js";

/** Whoever can commit to a project can write these, so only a person who has seen them takes them. */
const isProjectsAllow = ({ list, project }: Plan["rules"][number]): boolean => list === "allowlist" && !!project;

/** Offers the rules that each agent already has, so that what ran unasked before does not begin to ask. */
export async function offerImports(setup: Setup): Promise<void> {
  const { locations, options, dialog } = setup;
  if (options.importRules === false) return;
  for (const format of FORMATS) {
    const found = await findImportable(locations, format).catch((error: unknown) => {
      dialog.warn(`Nothing is imported from ${format.title}: ${messageOf(error)}`);
      if (options.importRules) process.exitCode = EXIT.failed;
    });
    if (found) await offerImport(setup, found);
  }
}

async function offerImport(setup: Setup, found: Importable): Promise<void> {
  const { locations, options, dialog } = setup;
  const { format, files, plan } = found;
  if (!dialog.canAsk && !options.importRules) return dialog.tell(importHint(locations, found));

  const fresh = plan.rules.filter(({ isNew }) => isNew);
  const own = fresh.filter((rule) => !isProjectsAllow(rule));
  const projects = fresh.filter(isProjectsAllow);
  const heading = [`Found ${format.title}:`, ...files.map((file) => `  ${file}`)].join("\n");
  dialog.tell(report(heading, plan, true));

  const takesOwn =
    own.length > 0 &&
    (options.importRules ||
      (await dialog.offer(
        `Import ${counted(own.length, "rule")}${projects.length > 0 ? ", all but this project's allow rules" : ""}?`,
      )));
  // An allow rule is safe only beside the deny and ask rules that limit it.
  const mayTakeProjects = projects.length > 0 && (takesOwn || own.every(({ list }) => list === "allowlist"));
  const question = `Import this project's ${counted(projects.length, "allow rule")}? Anyone who commits to it may have written them.`;
  const takesProjects = mayTakeProjects && (await dialog.offer(question, false));

  const added = await addRules(locations, [...(takesOwn ? own : []), ...(takesProjects ? projects : [])]);
  if (added > 0) dialog.done(`Imported ${counted(added, "rule")} from ${format.title}.`);
  if (projects.length > 0 && !dialog.canAsk) {
    dialog.tell(
      `This project's allow rules were not imported. ${importHint(locations, { ...found, plan: { ...plan, rules: projects } })}`,
    );
  }
}
