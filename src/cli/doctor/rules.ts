import { findProgram } from "../../../adapters/agents/install/find-program.js";
import { ruleText } from "../../approvals/rule-changes.js";
import { quoteWords } from "../../base/quote.js";
import { maskText } from "../../base/secrets.js";
import { visibleLine } from "../../base/visible.js";
import { allowsEverything, linkTarget, missingPath, runsAnyCode, whyNeverMatches } from "../../judge/flaws.js";
import { type Disk, nameOf } from "../../paths/disk.js";
import { firstWildcard } from "../../paths/glob.js";
import { whyMiswritten } from "../../policy/miswritten.js";
import { whatIsNarrowed } from "../../policy/narrowed.js";
import { Policy } from "../../policy/policy.js";
import type { PolicyRule } from "../../policy/policy-rule.js";
import type { ProgramRule } from "../../policy/rule.js";
import type { Snapshot } from "../../store/store.js";
import { localDisk } from "../local-disk.js";
import { counted } from "../words.js";
import { type Finding, warning } from "./finding.js";

export function checkSettings({ document, policy }: Snapshot): Finding[] {
  const agents = new Set([...Object.keys({ ...document.agents, ...policy.base?.document.agents }), "*"]);
  return [...agents].flatMap((agent) => {
    const { security, ask, autonomous, observe } = policy.settings(agent);
    const who = agent === "*" ? "agents without settings of their own" : `agent ${visibleLine(agent)}`;
    const findings: Finding[] = [];
    if (observe) {
      const message = `observing is on for ${who}: what would ask is only recorded, and nobody is asked`;
      const remedy = `read sayso audit --outcome observed, then take "observe" out of the ${policy.base ? "base" : "policy"}`;
      findings.push(warning(message, remedy));
    } else if (policy.base && new Policy(document, { rules: [] }).settings(agent).observe) {
      findings.push(
        warning(`"observe" has no effect for ${who}, since the base does not observe`, "set it in the base"),
      );
    }
    const asksAlways = ask === "always" && (autonomous?.ask ?? ask) === "always";
    if (security !== "full" || asksAlways) return findings;
    const isFull = warning(
      `"security" is "full" for ${who}: all runs that no deny or ask rule stops`,
      `set it to "allowlist" in the policy${policy.base ? ", or in the base if it is set there" : ""}`,
    );
    return [...findings, isFull];
  });
}

export function checkRules({ policy: { rules } }: Snapshot): Finding[] {
  const disk = localDisk();
  // A file that OpenClaw kept can have hundreds.
  const isGenerated = ({ parsed, isBase }: PolicyRule): boolean => parsed.kind === "foreign" && !isBase;
  const generated = rules.filter(isGenerated).map(({ id }) => id);
  const findings = rules.filter((rule) => !isGenerated(rule)).flatMap((listed) => checkRule(listed, disk) ?? []);
  if (generated.length === 0) return findings;
  const message = `${counted(generated.length, "rule")} that OpenClaw generated can never match`;
  return [...findings, warning(message, `sayso rules remove ${[...new Set(generated)].join(" ")}`)];
}

function checkRule(listed: PolicyRule, disk: Disk): Finding | undefined {
  const { id, agent, list, entry, rule, parsed, isBase } = listed;
  const remove = `sayso rules remove ${id}`;
  const report = (fault: string, remedy = remove): Finding => {
    const subject = `rule ${id} for ${agent === "*" ? "every agent" : agent} (${ruleText(rule, list)})`;
    const possible = isBase ? "correct it in the base policy, or take it out there" : remedy;
    return warning(visibleLine(maskText(`${subject} ${fault}`)), visibleLine(maskText(possible)));
  };
  const replaceWith = (spell: (program: ProgramRule) => string | undefined): string => {
    const text = parsed.kind === "program" ? spell(parsed) : undefined;
    const flags = flagsFor(listed);
    return text && flags ? `${remove} && sayso rules add ${quoteWords([text, ...flags])}` : remove;
  };

  const dead = whyNeverMatches(rule, list, Date.now());
  if (dead) return report(`can never match: ${dead}`, replaceWith(spelledOut));
  const miswritten = typeof entry === "string" ? whyMiswritten(entry, list) : undefined;
  if (miswritten)
    return report(`does not match what it reads as: ${miswritten}`, `correct it in the policy, or: ${remove}`);
  if (list !== "allowlist") return undefined;
  if (allowsEverything(parsed)) return report("allows everything");
  // This disk says nothing of another machine's.
  const isHere = listed.holdsOn() && firstWildcard(rule.machine ?? "") < 0;
  const missing = isHere ? missingPath(parsed, disk) : undefined;
  // A grant holds a real path, and does not follow a link that is put there later.
  const target = isHere && listed.isGrant ? linkTarget(rule, disk) : undefined;
  if (missing || target) {
    const fault = missing ? `there is no ${missing}` : `${rule.pattern} is now a link to ${target}`;
    return report(`can never match: ${fault}`, replaceWith(shorthandByName));
  }
  const narrowed = whatIsNarrowed(listed);
  if (narrowed) {
    const remedy = `${remove}, and answer "always" on its next card, which then names the place`;
    return report(`has been narrowed, and does not cover ${narrowed}`, remedy);
  }
  return runsAnyCode(parsed, disk) ? report("allows everything, since through it any code can run") : undefined;
}

/** The flags of `rules add` that keep all of an allow rule's limits. Undefined if they cannot. */
function flagsFor({ agent, list, rule, parsed, isGrant }: PolicyRule): string[] | undefined {
  if (list !== "allowlist" || parsed.kind !== "program") return undefined;
  const { script, argPattern, impact, target, env = {}, requires, within } = parsed;
  if ([script, argPattern, rule.options, rule.expiresAt].some((field) => field !== undefined)) return undefined;
  // Such a grant covers only runs with no target, while the same rule from a person covers every target.
  if (isGrant && impact !== undefined && target === undefined) return undefined;
  const values = Object.entries({
    agent,
    session: rule.session,
    machine: rule.machine,
    impact,
    target,
    requires,
    within,
  });
  return [
    ...values.flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, value])),
    ...Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
  ];
}

/** A pattern that holds the arguments too was meant as the string form. */
function spelledOut({ pattern = "", name, args, exact }: ProgramRule): string | undefined {
  return /\s/.test(pattern) && name === undefined && args.length === 0 && !exact ? pattern : undefined;
}

/** The same rule by the program's name, which survives upgrades. Undefined if that would say more, or find nothing. */
function shorthandByName(rule: ProgramRule): string | undefined {
  const { pattern, args, exact, within } = rule;
  if (pattern === undefined || firstWildcard(pattern) >= 0 || (exact && args.length === 0)) return undefined;
  const name = rule.name ?? nameOf(pattern);
  // The directory may be what is missing.
  if (within !== undefined || !findProgram(name)) return undefined;
  return `${quoteWords([name, ...args])}${args.length > 0 && !exact ? " *" : ""}`;
}
