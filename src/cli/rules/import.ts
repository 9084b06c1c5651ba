import { buffer } from "node:stream/consumers";
import * as z from "zod";
import type { Omitted } from "../../../adapters/import/conversion.js";
import { FORMATS } from "../../../adapters/import/formats.js";
import { VERB } from "../../approvals/rule-changes.js";
import { SaysoError } from "../../base/error.js";
import { localHost } from "../../base/local-host.js";
import { maskText } from "../../base/secrets.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { parseDocument } from "../../files/jsonc.js";
import { readTextFile, textOf } from "../../files/text-file.js";
import { Budget } from "../../paths/budget.js";
import { Disk } from "../../paths/disk.js";
import { canonicalAgent } from "../../policy/rule.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import { readWholePolicy } from "../storage/with-storage.js";
import { agentText } from "../words.js";
import { checkAgentName, editRules, stamp } from "./edit-rules.js";
import { type Plan, planImport } from "./import-plan.js";

export interface ImportOptions extends FirstPolicyChoice {
  dryRun?: boolean;
  agent?: string;
  from?: string;
  json?: boolean;
}

export async function importRules(locations: Locations, given: string, options: ImportOptions): Promise<void> {
  const { agent, from, dryRun = false } = options;
  if (agent !== undefined) checkAgentName(agent);
  const file = given === "-" ? "standard input" : given;
  const text = given === "-" ? textOf(await buffer(process.stdin), file, "import") : readTextFile(file, "import");
  if (text === undefined) throw new SaysoError("import_missing", `${file}: no such file`);
  const root = parseDocument({ file, text, kind: "import" }, z.looseObject({}));
  const format = FORMATS.find((known) => known.recognises(root));
  if (!format) {
    const expected =
      'it has neither "permissions", as Claude Code\'s settings do, nor "agents", as OpenClaw\'s approvals do';
    throw new SaysoError("import_invalid", `${file} holds no rules: ${expected}`);
  }

  const disk = new Disk(localHost, new Budget(Number.POSITIVE_INFINITY));
  const source = { file, text, agent: agent && canonicalAgent(agent), from, disk, path: process.env.PATH ?? "" };
  const converted = format.convert(source);
  const { policy } = await readWholePolicy(locations, options);
  const plan = masked(planImport(converted, policy, disk, Date.now()));
  const by = stamp();
  const add = plan.rules.flatMap(({ agent, list, rule, isNew }) =>
    isNew ? { agent, list, entry: { ...rule, ...by } } : [],
  );
  if (!dryRun && add.length > 0) await editRules(locations, { add }, options);
  const json = { format: format.title, dryRun, added: add.length, ...plan };
  console.log(options.json ? JSON.stringify(json, null, 2) : report(format.title, plan, dryRun));
}

/** Rules that hold a secret were left out, so only what is said about those can show one. */
function masked(plan: Plan): Plan {
  const mask = (text: string): string => {
    const unescaped = text.replaceAll("\\", "");
    return maskText(maskText(unescaped) === unescaped ? text : unescaped);
  };
  const omitted = plan.omitted.map(({ agent, list, source, why }) => ({
    agent,
    list,
    source: mask(source),
    why: mask(why),
  }));
  return { ...plan, omitted };
}

function report(title: string, { rules, omitted, notes }: Plan, dryRun: boolean): string {
  const added = rules.filter((rule) => rule.isNew);
  const paragraphs = [
    [`Read as ${title}.`],
    ...[...new Set(added.map(({ agent }) => agent))].map((agent) => [
      `${dryRun ? "Would add" : "Added"} for ${agentText(agent)}:`,
      ...added
        .filter((rule) => rule.agent === agent)
        .map(({ id, list, source, note }) => `  ${id}  ${VERB[list].padEnd(5)}  ${source}${note ? `  (${note})` : ""}`),
    ]),
    omitted.length > 0 ? ["Left out:", ...omittedLines(omitted)] : [],
    ...notes.map((note) => [note]),
    [
      `${added.length} ${dryRun ? "to add" : "added"}, ${rules.length - added.length} already there, ${omitted.length} left out.${dryRun ? " Nothing was changed." : ""}`,
    ],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? lines.map(visibleLine).join("\n") : [])).join("\n\n");
}

/** Entries with the same reason stand together, above it. */
function omittedLines(omitted: Omitted[]): string[] {
  const severalAgents = new Set(omitted.flatMap(({ agent }) => agent ?? [])).size > 1;
  const groups = new Map<string, string[]>();
  for (const { agent, list, source, why } of omitted) {
    const line = `  ${list ? `${VERB[list]} ` : ""}${source}${severalAgents && agent ? `  (agent ${agent})` : ""}`;
    const lines = groups.get(why) ?? [];
    lines.push(line);
    groups.set(why, lines);
  }
  return [...groups].flatMap(([why, lines]) => [...lines, `      ${why}`]);
}
