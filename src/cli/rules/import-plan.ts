import type { Conversion, Converted, Omitted } from "../../../adapters/import/conversion.js";
import { findSecrets } from "../../base/secrets.js";
import { allowsEverything, missingPath, runsAnyCode, trustedProject, whyNeverMatches } from "../../judge/flaws.js";
import { Budget } from "../../paths/budget.js";
import { type Disk, nameOf } from "../../paths/disk.js";
import { firstWildcard, matchGlob } from "../../paths/glob.js";
import type { Policy, Settings } from "../../policy/policy.js";
import { type ParsedRule, parseRule, ruleId } from "../../policy/rule.js";
import { policySchema } from "../../policy/schema.js";

export interface Plan {
  rules: (Converted & { id: string; isNew: boolean })[];
  omitted: Omitted[];
  notes: string[];
}

type Stance = Pick<Settings, "security" | "ask">;

/** Decides what of a conversion may join the policy. */
export function planImport(conversion: Conversion, policy: Policy, disk: Disk, now: number): Plan {
  const omitted = [...conversion.omitted];
  /** Moves each rule that meets an objection to `omitted`, and gives the rest. */
  const omitWhere = (rules: Converted[], objection: (one: Converted) => string | undefined): Converted[] => {
    const rest: Converted[] = [];
    for (const one of rules) {
      const { agent, list, rule, source } = one;
      const why = objection(one);
      const name = nameOf(rule.pattern ?? "*");
      if (why) omitted.push({ agent, list, source, why, programs: firstWildcard(name) < 0 ? [name] : [] });
      else rest.push(one);
    }
    return rest;
  };

  const sound = omitWhere(conversion.rules, whyUnfit);
  const lost = omitted.filter(({ list }) => list === "asklist" || list === "denylist");
  const kept = omitWhere(sound, (one) => whyNeverMatches(one.rule, one.list, now) ?? whyTooWide(one, lost));
  const present = new Set(policy.rules.map(({ agent, list, rule }) => ruleId(agent, list, rule)));
  const rules: Plan["rules"] = [];
  for (const one of kept) {
    const id = ruleId(one.agent, one.list, one.rule);
    const isNew = !present.has(id);
    present.add(id);
    const note = [one.note, caution(one, disk)].filter(Boolean).join("; ") || undefined;
    rules.push({ ...one, id, isNew, note });
  }
  for (const [agent, theirs] of conversion.settings) {
    const why = compare(theirs, policy.settings(agent), agent);
    if (why) omitted.push({ agent, source: stanceText(theirs), why });
  }
  return { rules, omitted, notes: conversion.notes };
}

function whyUnfit({ agent, list, rule, source }: Converted): string | undefined {
  // Escapes, as in a regular expression, can break up a token's shape.
  const texts = [source, source.replaceAll("\\", ""), agent, rule.reason, rule.args?.join(" ")];
  const variables = Object.entries(rule.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const limits = [rule.target, rule.requires, rule.within, ...variables];
  if ([...texts, ...limits].some((text) => findSecrets(text ?? "").length > 0)) return "it seems to hold a secret";
  return policySchema.safeParse({ agents: { main: { [list]: [rule] } } }).error?.issues[0]?.message;
}

function whyTooWide(one: Converted, lost: Omitted[]): string | undefined {
  if (one.list !== "allowlist") return undefined;
  const parsed = parseRule(one.rule, one.list);
  if (allowsEverything(parsed)) return 'it allows everything; if you mean that, set "security": "full"';
  const names = programsOf(parsed, one.source);
  const runs = (program: string): boolean => names.some((name) => matchGlob(name, program, true, new Budget()));
  const limit = lost.find(({ agent, programs = [] }) => {
    return agent === one.agent && (programs.length === 0 || programs.some(runs));
  });
  return limit && `it was limited by ${limit.source}, which cannot be imported`;
}

/** Globs on the names of the programs that an allow rule could cover. */
function programsOf(rule: ParsedRule, source: string): string[] {
  if (rule.kind === "impact") return ["*"];
  return rule.kind === "program" && rule.pattern !== undefined ? [nameOf(rule.pattern)] : source.split(/[^\w.+-]+/);
}

function caution({ list, rule }: Converted, disk: Disk): string | undefined {
  if (list !== "allowlist") return undefined;
  const parsed = parseRule(rule, list);
  const missing = missingPath(parsed, disk);
  if (missing) return `there is no ${missing} on this machine`;
  return runsAnyCode(parsed, disk) || trustedProject(parsed) ? "careful: through it, any code can run" : undefined;
}

/** How much runs, for a command that a rule covers and for one that none does: 0 deny, 1 ask, 2 allow. */
function leniency({ security, ask }: Stance): [covered: number, missed: number] {
  if (security === "deny") return [0, 0];
  if (ask === "always") return [1, 1];
  return security === "full" ? [2, 2] : [2, ask === "off" ? 0 : 1];
}

const stanceText = ({ security, ask }: Stance): string => `"security": "${security}", "ask": "${ask}"`;

function compare(theirs: Stance, ours: Stance, agent: string): string | undefined {
  const differences = leniency(theirs).map((level, index) => level - (leniency(ours)[index] ?? 0));
  if (differences.some((difference) => difference < 0)) {
    return `stricter than sayso's settings, which stay as they are; to keep it, put it under agents.${agent} in the policy`;
  }
  return differences.some(Boolean) ? "looser than sayso's settings, which an import never loosens" : undefined;
}
