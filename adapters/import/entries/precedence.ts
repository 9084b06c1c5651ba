// In Gemini CLI and OpenCode the strongest entry that matches decides. In sayso a deny or ask rule always beats an allow rule.
import type { Permission } from "../conversion.js";
import { allOf, covers, isCatchAll, overlaps } from "./reach.js";

const allows = ({ list }: Permission): boolean => list === "allowlist";
/** An allow rule for every command is never imported. */
const hasRules = ({ made, reach }: Permission): boolean =>
  typeof made !== "string" && !covers(reach, [allOf("command")]);

/** Which entries must be left out for the rest to be no looser in sayso, and why. `ranked` has the weakest first. */
export function settleRanks(ranked: Permission[]): Map<Permission, string> {
  const out = new Map<Permission, string>();
  const isLive = (one: Permission): boolean => allows(one) && hasRules(one) && !out.has(one);
  for (const [at, stop] of ranked.entries()) {
    if (allows(stop)) continue;
    const weaker = ranked.slice(0, at).filter((one) => isLive(one) && overlaps(stop.reach, one.reach));
    const stronger = ranked.slice(at + 1);
    const exceptions = stronger.filter((one) => isLive(one) && covers(stop.reach, one.reach));
    const limited = weaker.filter((one) => !covers(stop.reach, one.reach));
    const why = typeof stop.made === "string" ? stop.made : whyOnlyDefault(stop, stronger, exceptions, limited);
    if (why) out.set(stop, why);
    for (const one of weaker) {
      if (!limited.includes(one)) out.set(one, `${stop.source} overrides it`);
      else if (why) out.set(one, `it was limited by ${stop.source}, which cannot be imported`);
    }
    for (const one of why ? [] : exceptions) {
      out.set(one, `it is an exception to ${stop.source}, and sayso's deny and ask rules have no exceptions`);
    }
  }
  return out;
}

/** A stop that only says what happens to the rest would, as a rule, take its exceptions with it. */
function whyOnlyDefault(
  { list, reach }: Permission,
  stronger: Permission[],
  exceptions: Permission[],
  limited: Permission[],
): string | undefined {
  if (list === "asklist") {
    const isDefault = isCatchAll(reach) || (exceptions.length > 0 && limited.length === 0);
    return isDefault ? "it is a default, and sayso too asks about what no rule allows" : undefined;
  }
  const isDefault = isCatchAll(reach) && stronger.some((one) => one.list !== list && overlaps(reach, one.reach));
  return isDefault ? 'it is a default with exceptions; to deny what no rule allows, set "ask": "off"' : undefined;
}

/** The entries as they can be imported. What a stop that is left out limited has been left out already. */
export function withoutOutranked(permissions: Permission[], out: Map<Permission, string>): Permission[] {
  return permissions.map((one) => {
    const made = out.get(one) ?? one.made;
    return { ...one, made, reach: [] };
  });
}
