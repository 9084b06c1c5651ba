// Tells a sentence that speaks of a secret from one that holds it. In doubt, a word is a secret.

const wordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** These say something of a secret even as the last word, as in "password: required" or "the --token flag". */
const REMARKS = wordSet(`
  required optional missing unset unchanged unknown expired invalid incorrect wrong empty needed unnecessary
  revoked rotated redacted pending denied granted failed flag option argument parameter
`);

/** These begin or carry on a sentence. None is a password that people or programs favour. */
const OPENERS = wordSet(`
  a an the this that these those my your our their its his her any each every some same both either one
  i you we they it he she there what which who whose where when why how whatever
  in on at to from for by of with without via as under inside into before after per
  and or but if unless so then than not never always only just also still already please instead first again
  is are was were be has have had do does did can cannot could may might must shall should will would
  don't doesn't didn't isn't wasn't can't won't shouldn't it's that's i'll i'm we'll you'll
  ask use see read get take keep leave skip check look find fetch load store save put set reset rotate generate create
  make change update remove delete add copy paste enter type prompt wait try run call send tell give need needs
  stored kept saved provided supplied given sent taken loaded generated managed handled used changed found lives comes goes
  expires stays works fails using
`);

const WORD = /^[A-Za-z][a-z]{0,15}(?:['’][a-z]{1,2})?/;
const ENDS_CLAUSE = /^[.,;:!?)]{0,3}(?:\s|$)/;
const MORE_WORDS = /^,? [\p{L}\d"'`$~./(]/u;
/** What follows a verb and not a password, as in "hash it first" or "email the owner". */
const OBJECT = /^ (?:(?:the|an?|your|our|their|my) \p{L}|(?:it|them|me|us)(?:[\s.,;!?]|$))/u;

/** Whether the value at `start`, which follows a secret's name, is just the next word of a sentence. */
export function continuesSentence(text: string, start: number): boolean {
  const [, mark] = /[A-Za-z](:?) +$/.exec(text.slice(Math.max(0, start - 8), start)) ?? [];
  const ahead = text.slice(start, start + 40);
  const [written] = WORD.exec(ahead) ?? [];
  if (mark === undefined || written === undefined) return false;
  const word = written.toLowerCase().replace("’", "'");
  const rest = ahead.slice(written.length);
  if (REMARKS.has(word)) return ENDS_CLAUSE.test(rest);
  return OPENERS.has(word) ? MORE_WORDS.test(rest) : mark === ":" && OBJECT.test(rest);
}
