// Joins a person's edit of the whole text with what happened to the policy while their editor was open.
import { isDeepStrictEqual } from "node:util";
import { visit } from "jsonc-parser";
import { hasCode, SaysoError } from "../base/error.js";
import { LISTS } from "../model/rule.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import { applyEdit } from "./edit.js";
import { type PolicyText, parsePolicyText } from "./policy-text.js";

interface Texts {
  opened: string;
  edited: string;
  current: string;
}

/** The edited text, with the rules that have come and gone since it was opened. Any other change meanwhile throws. */
export function mergeEdits(name: string, { opened, edited, current }: Texts, now: number): string {
  if (current === opened || current === edited) return edited;
  const [before, after] = [opened, current].map((text) => parseIfValid(name, text));
  if (!before || !after || !differInRulesAlone(before, after)) {
    throw new SaysoError("conflict", `somebody else has changed more than rules in ${name} meanwhile`, "edit it again");
  }
  const edit = { add: rulesOnlyIn(after, before), remove: rulesOnlyIn(before, after).map(({ id }) => id) };
  return applyEdit(parsePolicyText(name, edited), edit, now).after.text;
}

function parseIfValid(name: string, text: string): PolicyText | undefined {
  try {
    return parsePolicyText(name, text);
  } catch (error) {
    if (hasCode(error, "policy_invalid")) return undefined;
    throw error;
  }
}

/** A rule whose reason or expiry has changed counts as another, though its id may be the same. */
function rulesOnlyIn(one: PolicyText, other: PolicyText): PolicyRule[] {
  const keyOf = ({ agent, list, entry }: PolicyRule): string => JSON.stringify([agent, list, entry]);
  const known = new Set(other.snapshot.policy.rules.map(keyOf));
  return one.snapshot.policy.rules.filter((rule) => !known.has(keyOf(rule)));
}

/** A rule that was removed may have taken its comment with it. */
function differInRulesAlone(before: PolicyText, after: PolicyText): boolean {
  const [was, is] = [allButRules(before.text), allButRules(after.text)];
  return isDeepStrictEqual(was.values, is.values) && [...is.comments].every((comment) => was.comments.has(comment));
}

/** Settings, notes and comments. */
function allButRules(text: string): { values: Map<string, unknown>; comments: Set<string> } {
  const found = { values: new Map<string, unknown>(), comments: new Set<string>() };
  visit(text, {
    onComment: (offset, length) => void found.comments.add(text.slice(offset, offset + length)),
    onLiteralValue(value, _offset, _length, _line, _character, pathOf) {
      const path = pathOf();
      if (!LISTS.some((list) => path[0] === "agents" && path[2] === list))
        found.values.set(JSON.stringify(path), value);
    },
  });
  return found;
}
