// What `options` and `with` mean: a grant for an outward run covers only runs that are like the one on its card.
import type { Rule } from "../model/rule.js";
import type { Outline, RunEffect } from "../shell/effect.js";
import { environmentsIn } from "../shell/rating/environments.js";
import type { PolicyRule } from "./policy-rule.js";

type Terms = Pick<Rule, "options" | "with">;
/** The words that a rule holds in `args`, and that need no other field. */
type Fixed = Pick<Rule, "args" | "exact">;

const unique = (texts: string[]): string[] => [...new Set(texts)];

/** An image's version is a number, which may differ as others do. */
const withoutVersion = (text: string): string => text.replace(/:(v?\d{1,8}(\.\d{1,8}){1,3}|[\da-f]{7,40})$/, ":*");

function openOperands(run: RunEffect, { operands }: Outline, { args = [] }: Fixed): Outline["operands"] {
  const fixed = new Set(run.words.slice(0, args.length));
  return operands.filter((arg) => !fixed.has(arg));
}

/** What the next run must have too, and beyond which it may have nothing of the kind. Undefined if a word cannot be read. */
function pinned(run: RunEffect, outline: Outline, fixed: Fixed): string[] | undefined {
  if (fixed.exact) return unique(outline.setting);
  const operands = openOperands(run, outline, fixed);
  if (outline.unread || operands.some((arg) => arg.unknown)) return undefined;
  const inOrder = operands.length > 0 ? [operands.map((arg) => withoutVersion(arg.text)).join(" ")] : [];
  return unique([...inOrder, ...outline.places, ...outline.values, ...outline.setting]);
}

/** The fields that hold a grant to this run. Undefined if they cannot be written. */
export function termsOf(run: RunEffect, fixed: Fixed): Terms | undefined {
  const { outline } = run;
  if (!outline) return {};
  const words = pinned(run, outline, fixed);
  if (!words) return undefined;
  const all = fixed.exact ? words : unique([...words, ...outline.rehearsals]);
  const options = fixed.exact ? [] : unique(outline.options);
  return all.length > 0 ? { options, with: all } : { options };
}

export function meetsTerms(rule: Terms & Fixed, run: RunEffect): boolean {
  const { outline } = run;
  if (!outline) return true;
  const { options = [], with: required = [] } = rule;
  const words = pinned(run, outline, rule);
  if (!words?.every((word) => required.includes(word))) return false;
  if (!required.every((word) => words.includes(word) || outline.rehearsals.includes(word))) return false;
  return !!rule.exact || outline.options.every((option) => options.includes(option));
}

/** Whether it is a grant that does not say what picked the place of its run. */
export function namesNoPlace({ isGrant, rule }: PolicyRule): boolean {
  return isGrant && rule.pattern !== undefined && rule.impact !== undefined && !rule.options;
}

/** The places that a run picks and that a grant without `options` does not name. Its card may have shown others. */
export function unnamedPlaces(rule: Fixed, run: RunEffect): string[] {
  const { outline } = run;
  if (!outline) return [];
  if (rule.exact) return outline.setting;
  const operands = openOperands(run, outline, rule).map((arg) => arg.text);
  const placed = operands.filter((text) => run.guessed || environmentsIn(text).length > 0);
  return unique([...placed, ...outline.places, ...outline.setting, ...(outline.unread ? ["?"] : [])]);
}
