// When one allow rule makes another needless.
import { isGraver } from "../model/impact.js";
import { isWithin } from "../paths/disk.js";
import { firstWildcard, splitGlob } from "../paths/glob.js";
import { isProtected } from "../paths/projects.js";
import type { PolicyRule } from "./policy-rule.js";
import { canonicalAgent, type ImpactRule, type ProgramRule } from "./rule.js";

/**
 * Whether a new grant covers all that an older grant covers, for at least as long. It errs towards no, since a rule too
 * many is only untidy.
 */
export function makesRedundant(wide: PolicyRule, narrow: PolicyRule): boolean {
  const isComparable = wide.list === "allowlist" && narrow.list === "allowlist" && wide.isGrant && narrow.isGrant;
  if (!isComparable || narrow.isBase || wide.rule.pattern !== narrow.rule.pattern) return false;
  // Each value covers runs that the others do not, or runs them on another side.
  if (wide.rule.confined !== narrow.rule.confined) return false;
  if (wide.id === narrow.id || !lastsAsLong(wide, narrow)) return false;
  const [outer, inner] = [wide.parsed, narrow.parsed];
  if (outer.kind === "program" && inner.kind === "program") return coversProgram(outer, inner);
  if (outer.kind === "writes" && inner.kind === "writes") {
    const { fixed, rest } = splitGlob(outer.glob);
    return rest === "**" && isTreeBelow(inner.glob, fixed) && !inner.glob.includes("/.", fixed.length);
  }
  return outer.kind === "impact" && isCoveredByProject(outer, narrow);
}

function lastsAsLong({ agent, rule }: PolicyRule, narrow: PolicyRule): boolean {
  const sameSession = rule.session === undefined || rule.session === narrow.rule.session;
  const sameMachine = rule.machine === undefined || rule.machine === narrow.rule.machine;
  const outlives =
    rule.expiresAt === undefined || Date.parse(rule.expiresAt) >= Date.parse(narrow.rule.expiresAt ?? "");
  return canonicalAgent(agent) === canonicalAgent(narrow.agent) && sameSession && sameMachine && outlives;
}

/** A grant for one file is kept, since that file may be hidden or on PATH, where no wildcard reaches. */
function isTreeBelow(glob: string, directory: string): boolean {
  const { fixed, rest } = splitGlob(glob);
  return rest === "**" && isWithin(fixed, directory);
}

function coversProgram(wide: ProgramRule, narrow: ProgramRule): boolean {
  const same = (["name", "script", "within", "target"] as const).every((key) => wide[key] === narrow[key]);
  if (!same || wide.argPattern !== undefined || JSON.stringify(wide.env) !== JSON.stringify(narrow.env)) return false;
  const terms = ({ options, with: words }: ProgramRule): string => JSON.stringify([!options, words?.toSorted()]);
  if (terms(wide) !== terms(narrow) || narrow.options?.some((option) => !wide.options?.includes(option))) return false;
  if (wide.requires !== undefined && wide.requires !== narrow.requires) return false;
  if (wide.impact !== undefined && (narrow.impact === undefined || isGraver(narrow.impact, wide.impact))) return false;
  // A rule for one of make's targets does not cover two.
  const sameWords = JSON.stringify(wide.args) === JSON.stringify(narrow.args);
  return sameWords ? !wide.exact || narrow.exact : wide.args.length === 0 && !wide.exact;
}

/** Grants for programs and scripts hold in any directory, so a trusted project replaces only those for its own places. */
function isCoveredByProject({ impact, within, target }: ImpactRule, { parsed }: PolicyRule): boolean {
  if (impact !== "work" || within === undefined || target !== undefined) return false;
  if (parsed.kind === "impact") {
    const inner = parsed.within;
    return (
      parsed.impact === "work" &&
      parsed.target === undefined &&
      inner !== undefined &&
      isWithin(inner, within) &&
      !inner.includes("/.", within.length)
    );
  }
  if (parsed.kind !== "writes") return false;
  const { fixed } = splitGlob(parsed.glob);
  const path = firstWildcard(parsed.glob) < 0 ? fixed : `${fixed}/*`;
  const isPlain = isTreeBelow(parsed.glob, within) || (isWithin(path, within) && path.includes("/.", within.length));
  return isPlain && !isProtected(path, within);
}
