// A rule looks like a command line, but is only a program and literal words. These are the ways to mix the two up.

const QUOTED = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs;

/** Each is tried on the text with its quoted parts blanked, since quoting says that a character is meant as it is. */
const MISTAKES: [shape: RegExp, why: string][] = [
  [/^\w+\(.*\)$|:\*$/s, "that is Claude Code's form; write the words and then *, as in 'npm test *'"],
  [/[|&;()`\n]/, "a rule is about one program, so add one for each part of the command line"],
  [/[<>]/, "a redirect is not an argument; for what is written, add a rule with --writes"],
  [/^\w+=/, "a rule starts with the program, so leave the variable out"],
  [/\$[\w{]|\s~(\/|\s|$)/, "a rule's words are not expanded, so write the value or the full path"],
  [/\{[^{}\s]*,[^{}\s]*\}/, "braces are not expanded, so add one rule for each choice"],
  [/(^|\s)[\u2010-\u2015\u2212\u2018\u201c]|\p{Cf}/u, "it has a typographic dash or quote, or an invisible character"],
];

/** Why a rule's string form would not match the commands that it reads as. */
export function whyMiswritten(text: string): string | undefined {
  const bare = text.trim().replace(QUOTED, "_");
  const [, why] = MISTAKES.find(([shape]) => shape.test(bare)) ?? [];
  if (why) return why;
  if (/\s.*\*/.test(bare.replace(/\s\*$/, ""))) {
    return "among the arguments, * is a wildcard only as the last word; quote a literal one, or use argPattern in the policy file";
  }
  return undefined;
}
