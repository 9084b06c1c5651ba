import { maskText } from "../base/secrets.js";
import { visibleLine } from "../base/visible.js";
import type { Evidence, Judgement } from "../judge/evaluate.js";
import { type Phrase, phraseText } from "../model/phrase.js";
import { describeEffect, describeRule } from "../policy/describe.js";
import type { PolicyRule } from "../policy/policy-rule.js";

function line(words: Phrase): string {
  return visibleLine(maskText(phraseText(words)));
}

function cite({ id, agent, list, rule }: PolicyRule): string {
  return `rule ${id} (${visibleLine(agent)}, ${list}): ${line(describeRule(rule, list))}`;
}

function effectLines({ effect, rule }: Evidence["effects"][number]): string[] {
  const what = effect.kind === "write" ? [{ text: effect.path, literal: true as const }] : describeEffect(effect);
  const uncovered = effect.kind === "opaque" ? "only a rule for this exact command can cover it" : "no rule covers it";
  return [
    `  ${effect.kind.padEnd(7)}${line(what)}`,
    `${" ".repeat(9)}${rule ? `covered by ${cite(rule)}` : uncovered}`,
  ];
}

/** A judgement as `sayso check` prints it. */
export function explain({ verdict, why, evidence, offer, autonomous }: Judgement): string {
  const grants = offer.always.map((rule) => `  ${line(describeRule(rule, "allowlist"))}`);
  const always = grants.length > 0 ? ['"Always" would grant:', ...grants] : ['"Always" would not be offered.'];
  const paragraphs = [
    [`${verdict}: ${line(why)}`],
    autonomous ? ["The autonomous block sets ask for this kind of request."] : [],
    evidence.stoppedBy ? [`Stopped by ${cite(evidence.stoppedBy)}`] : [],
    evidence.effects.length > 0 ? ["Effects:", ...evidence.effects.flatMap(effectLines)] : [],
    verdict === "ask" ? always : [],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}

/** A judgement as `sayso check --json` prints it. */
export function explainJson({ verdict, why, evidence, offer, autonomous, limit }: Judgement): object {
  const ruleJson = (listed: PolicyRule | undefined): object | null => {
    if (!listed) return null;
    const { id, agent, list, rule } = listed;
    return { id, agent, list, description: maskText(phraseText(describeRule(rule, list))) };
  };
  const effects = evidence.effects.map(({ effect, rule }) => ({
    kind: effect.kind,
    description: phraseText(describeEffect(effect)),
    path: effect.kind === "opaque" || effect.path === undefined ? undefined : maskText(effect.path),
    coveredBy: ruleJson(rule),
  }));
  const stoppedBy = ruleJson(evidence.stoppedBy);
  return { verdict, why: phraseText(why), effects, stoppedBy, always: offer.always, autonomous, limit };
}
