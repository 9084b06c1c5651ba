// A rule looks like a command line, but is only a program and literal words. These are the ways to mix the two up.
import type { ListName } from "../model/rule.js";
import { QUOTED } from "./shorthand.js";

type Mistake = [shape: RegExp, why: string];

const STAR_ADVICE =
  "among the arguments, * is a wildcard only as the last word; quote a literal one, or use argPattern in the policy";

/** Each is tried on the text with its quoted parts blanked, since quoting says that a character is meant as it is. */
const MISTAKES: Mistake[] = [
  [/^\w+\(.*\)$|:\*$/s, "that is Claude Code's form; write the words and then *, as in 'npm test *'"],
  [/[|&;()`\n]/, "a rule is about one program, so add one for each part of the command line"],
  [/[<>]/, "a redirect is not an argument; for what is written, add a rule with --writes"],
  [/^\w+=/, "a rule starts with the program, so give the variable with --env, or leave out a harmless one such as CI"],
  [/\s~(\/|\s|$)/, "~ is not expanded among a rule's arguments, so write the full path"],
  [/\s[\w=:-]*\*[\w=:*-]*(\s|$)/, STAR_ADVICE],
  [/\{[^{}\s]*,[^{}\s]*\}/, "braces are not expanded, so add one rule for each choice"],
  [/(^|\s)[\u2010-\u2015\u2212\u2018\u201c]|\p{Cf}/u, "it has a typographic dash or quote, or an invisible character"],
];

/** The shell fills these in as the command runs. A deny or ask rule matches them as they are typed; an allow rule cannot. */
const EXPANSIONS: Mistake[] = [
  [/\$[\w{]/, "an allow rule covers no variable, so write its value"],
  [/\s.*\*/, STAR_ADVICE],
];

/** Why a rule's string form would not match the commands that it reads as. */
export function whyMiswritten(text: string, list: ListName): string | undefined {
  const bare = text.trim().replace(QUOTED, "_").replace(/\s\*$/, "");
  const mistakes = list === "allowlist" ? [...MISTAKES, ...EXPANSIONS] : MISTAKES;
  return mistakes.find(([shape]) => shape.test(bare))?.[1];
}
