import type { Omitted } from "../../../adapters/import/conversion.js";
import { VERB } from "../../approvals/rule-changes.js";
import { maskText } from "../../base/secrets.js";
import { visibleLine } from "../../base/visible.js";
import { phraseText } from "../../model/phrase.js";
import { describeRule } from "../../policy/describe.js";
import { agentText } from "../words.js";
import type { Plan } from "./import-plan.js";

/** Rules that hold a secret were left out, so only what is said about those can show one. */
export function masked(plan: Plan): Plan {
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
  // One entry can stand for several rules, which are then left out alike.
  return { ...plan, omitted: [...new Map(omitted.map((one) => [JSON.stringify(one), one])).values()] };
}

export function report(heading: string, { rules, omitted, notes }: Plan, dryRun: boolean): string {
  const added = rules.filter((rule) => rule.isNew);
  const paragraphs = [
    heading.split("\n"),
    ...[...new Set(added.map(({ agent }) => agent))].map((agent) => [
      `${dryRun ? "Would add" : "Added"} for ${agentText(agent)}:`,
      ...ruleLines(added.filter((rule) => rule.agent === agent)),
    ]),
    omitted.length > 0 ? ["Left out:", ...omittedLines(omitted)] : [],
    ...notes.map((note) => [note]),
    [
      `${added.length} ${dryRun ? "to add" : "added"}, ${rules.length - added.length} already there, ${omitted.length} left out.`,
    ],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? lines.map(visibleLine).join("\n") : [])).join("\n\n");
}

/** An entry can make several rules, which would otherwise look like one rule that is added twice. */
function ruleLines(rules: Plan["rules"]): string[] {
  return rules.map(({ id, list, source, project, note, rule }, index) => {
    const isSameEntry = (other?: Plan["rules"][number]): boolean => other?.source === source && other.list === list;
    const isOneOfSeveral = isSameEntry(rules[index - 1]) || isSameEntry(rules[index + 1]);
    const which = isOneOfSeveral && phraseText(describeRule(rule, list));
    const notes = [which, project && "the project's", note].filter(Boolean).join("; ");
    return `  ${id}  ${VERB[list].padEnd(5)}  ${source}${notes && `  (${notes})`}`;
  });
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
