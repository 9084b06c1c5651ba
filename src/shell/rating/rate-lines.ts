import { parsedOnce } from "../../base/word-lists.js";
import { IMPACTS, type Impact } from "../../model/impact.js";
import { type Phrase, phrase } from "../../model/phrase.js";
import type { Arg } from "../arg.js";
import { type CallWords, HIDDEN, hasOption, LIKELY, NO, type Operand, SURE } from "./call-words.js";

/*
 * A program's `rates` are lines of the form `calls => impact words`. The first line that fits a call rates it:
 *
 *   branch -D, branch -d -f => destroy deletes the branch {}
 *   branch * => work creates the branch {1}
 *   branch => look lists branches
 *
 * A line without `calls =>` fits every call. A call that no line fits is rated as a program that is not known.
 * Where a line only may fit, because of an option that is not listed or a word that is not known, later lines are
 * tried as well, and the gravest counts.
 *
 * calls    Commas separate them. Their words are the first operands, in order, and their options may be anywhere.
 *          `a|b` is either, `*` is any text, `...` skips operands, and `.` says that no operand follows.
 *          A word with a `*` in it ignores case.
 * impact   An impact, or `task` for work that is guessed from the name in the next operand. With `tasks`, each operand
 *          is such a name, and with `script` the name may also be an installed program.
 *          `outward@global` gives the call the target `global`.
 * words    What the card says. `{}` is the operands after the subcommand, and `{1}` the first of them.
 *          A part in square brackets is left out if there are none.
 *
 * A line that ends in `,` or `|` goes on in the next.
 */

const GUESSES = ["task", "tasks", "script"] as const;
const MAX_SHOWN = 4;
/** Behind this many operands that may each be the value of an option, any subcommand is taken to be possible. */
const MAX_DOUBTFUL = 32;

export interface CallPattern {
  /** For each operand, the texts that it may have. */
  words: string[][];
  options: string[];
}

export interface RateLine extends CallPattern {
  impact: Impact | (typeof GUESSES)[number];
  target?: string;
  does: string;
}

export function parseCall(text: string): CallPattern {
  const parts = text.split(/\s+/).filter((part) => part !== "");
  return {
    words: parts.filter((part) => !part.startsWith("-")).map((part) => part.split("|")),
    options: parts.filter((part) => part.startsWith("-")),
  };
}

function parseLine(line: string): RateLine[] {
  const [calls = "", result = ""] = line.includes(" => ") ? line.split(" => ") : ["", line];
  const [head = "", ...does] = result.split(" ");
  const [name, target] = head.split("@");
  const impact = [...IMPACTS, ...GUESSES].find((one) => one === name);
  if (!impact) throw new Error(`The table of programs has a line with no impact: ${line}`);
  return calls.split(",").map((call) => ({ ...parseCall(call), impact, target, does: does.join(" ") }));
}

export const linesOf = parsedOnce((rates): RateLine[] => {
  const lines = rates
    .trim()
    .replace(/([,|])\n\s*/g, "$1")
    .split(/\n\s*/);
  return lines.filter((line) => line !== "").flatMap(parseLine);
});

function fitsText(wanted: string, text: string): boolean {
  if (!wanted.includes("*")) return wanted === text;
  const [start = "", ...middles] = wanted.toLowerCase().split("*");
  const end = middles.pop() ?? "";
  const lower = text.toLowerCase();
  let at = start.length;
  for (const middle of middles) {
    const found = lower.indexOf(middle, at);
    if (found < 0) return false;
    at = found + middle.length;
  }
  return lower.startsWith(start) && lower.endsWith(end);
}

function fitOfOperand(choices: string[], { arg, sure }: Operand): number {
  const { unknown, text } = arg;
  const best = sure ? SURE : LIKELY;
  if (!unknown) return choices.some((choice) => fitsText(choice, text)) ? best : NO;
  if (choices.some((choice) => choice.endsWith("*") && fitsText(choice, unknown.prefix))) return best;
  const mayFit = (choice: string): boolean => {
    const [start = ""] = choice.split("*");
    return start.startsWith(unknown.prefix) || (start !== choice && unknown.prefix.startsWith(start));
  };
  return choices.some(mayFit) ? HIDDEN : NO;
}

/** Goes through the operands once, and keeps for each number of matched words the best way to get there. */
function fitOfWords(words: string[][], operands: Operand[]): number {
  const [first] = words;
  if (!first) return SURE;
  // Most lines are about another subcommand.
  if (operands[0]?.sure && first[0] !== "..." && fitOfOperand(first, operands[0]) === NO) return NO;
  const isClosed = words.at(-1)?.join() === ".";
  const count = isClosed ? words.length - 1 : words.length;
  let fits: number[] = [SURE];
  const skipsAny = words.some(([word]) => word === "...");
  for (const [index, operand] of operands.entries()) {
    if (index >= MAX_DOUBTFUL && !skipsAny) return Math.min(LIKELY, Math.max(fits[count] ?? NO, HIDDEN));
    const next: number[] = [];
    const reach = (matched: number, fit: number): void => {
      next[matched] = Math.max(next[matched] ?? NO, fit);
    };
    for (let matched = 0; matched <= count; matched++) {
      const choices = words[matched];
      const fit = fits[matched] ?? NO;
      const skips = choices?.[0] === "...";
      if (skips) fits[matched + 1] = Math.max(fits[matched + 1] ?? NO, fit);
      if (skips || !choices) reach(matched, fit);
      else if (!operand.sure) reach(matched, Math.min(fit, LIKELY));
      if (skips || !choices || matched === count) continue;
      const reached = Math.min(fit, fitOfOperand(choices, operand));
      reach(matched + 1, reached);
      // A word that becomes several may fill the following places too.
      if (operand.arg.unknown?.many) fits[matched + 1] = Math.max(fits[matched + 1] ?? NO, Math.min(reached, HIDDEN));
    }
    fits = next;
    if ((!isClosed && fits[count] === SURE) || !fits.some((fit) => fit > NO)) break;
  }
  return fits[count] ?? NO;
}

function subcommandLength(words: string[][]): number {
  const end = words.findIndex(([word = ""]) => /^[*.]/.test(word));
  return end < 0 ? words.length : end;
}

export function fitOf({ words, options }: CallPattern, call: CallWords): number {
  let fit = fitOfWords(words, call.operands);
  // In `git stash -- list`, the last word is a path and no subcommand.
  if (call.beforeDashes !== undefined && call.beforeDashes < subcommandLength(words)) fit = Math.min(fit, LIKELY);
  for (const spellings of options) if (fit > NO) fit = Math.min(fit, hasOption(call, spellings));
  return fit;
}

/** How well a call fits the best of these calls, which commas separate. */
export function fitOfAny(calls: string, call: CallWords): number {
  return Math.max(...calls.split(",").map((text) => fitOf(parseCall(text), call)));
}

/** The operands after those that a line names as its subcommand. */
export function operandsAfter({ words }: CallPattern, { operands }: CallWords): Arg[] {
  return operands.slice(subcommandLength(words)).map(({ arg }) => arg);
}

/** Some words as a list in a sentence. */
export function listOf(texts: string[]): Phrase {
  const shown = texts.slice(0, MAX_SHOWN).flatMap((text, index) => (index > 0 ? phrase`, ${text}` : phrase`${text}`));
  return texts.length > MAX_SHOWN ? [...shown, { text: ` and ${texts.length - MAX_SHOWN} more` }] : shown;
}

export function fillIn(does: string, operands: Arg[]): Phrase {
  const texts = operands.map((arg) => arg.text);
  const parts = does.replace(/\[(.*?)\]/g, texts.length > 0 ? "$1" : "").split(/(\{1?\})/);
  return parts.flatMap((part) => {
    if (part !== "{}" && part !== "{1}") return part === "" ? [] : [{ text: part }];
    return texts.length > 0 ? listOf(part === "{}" ? texts : texts.slice(0, 1)) : [{ text: "what it is given" }];
  });
}
