// What the options of a call write and run, and when they make it opaque.
import { type Phrase, phrase } from "../../model/phrase.js";
import { type Arg, attached, literal, mayBeOption } from "../arg.js";
import { acceptsValue, isHazard, type Option, optionsOf } from "./option-list.js";
import { type ScannedWord, type Style, scanWords } from "./option-scan.js";
import type { Reading } from "./reading.js";

export interface Options {
  /** The values of each option that was given, by its first spelling. A flag has none. */
  given: Map<string, Arg[]>;
  operands: Arg[];
  /** What the options write and run, and why they are opaque. */
  reading: Reading;
  /** Whether an option was not understood, so that the operands may be other than they seem. */
  unsure: boolean;
}

interface OptionRules extends Omit<Style, "complete"> {
  /** Matches `-option=value` where the option does nothing that its ending warns of. */
  harmless?: RegExp;
}

/** The values that these options were given, in one reading or in several. */
export function valuesGiven(readings: Options[], ...names: string[]): Arg[] {
  return names.flatMap((name) => readings.flatMap(({ given }) => given.get(name) ?? []));
}

export function mayHideOption(program: string, word: Arg): Phrase {
  return phrase`${word.text} is only known when the command runs, and could change what ${program} does`;
}

export function unknownOption(program: string, word: Arg): Phrase {
  return phrase`sayso does not know what ${word.text} makes ${program} do`;
}

/** Adds what an option does to a reading. */
function apply(reading: Reading, program: string, { name, ending }: Option, value?: Arg, harmless?: RegExp): void {
  if (value && !value.unknown && harmless?.test(`${name}=${value.text}`)) return;
  if (value && (ending === "=>" || ending === "=/")) {
    reading.writes ??= [];
    reading.writes.push({ how: "open", path: value });
    if (ending === "=/") reading.writes.push({ how: "within", path: value });
  }
  if (value && ending === "=&") {
    reading.inline ??= [];
    reading.inline.push(value);
    reading.opaque ??= phrase`${program} runs inline code`;
  }
  if (value && (ending === "=$" || ending === "=%")) {
    const setting = literal(value.text.slice(value.text.indexOf("=") + 1).replace(/^!/, ""));
    reading.code ??= [];
    reading.code.push(ending === "=$" ? { text: value } : { text: setting, perhaps: true });
  }
  if (/[!$%]$/.test(ending)) reading.opaque ??= phrase`${`${program} ${name}`} can run or change other things`;
}

/** Reads arguments as getopt does. The list has all the options that are understood, and any other is opaque. */
export function readOptions(program: string, args: Arg[], list: string, rules: OptionRules = {}): Options {
  const { abbreviates, leading, last, harmless } = rules;
  const result: Options = { given: new Map(), operands: [], reading: {}, unsure: false };
  const doubt = (arg: Arg): void => {
    result.unsure = true;
    result.reading.opaque ??= arg.unknown ? mayHideOption(program, arg) : unknownOption(program, arg);
  };
  for (const { arg, next, role, options } of scanWords(args, list, { complete: true, abbreviates, leading, last })) {
    if (role === "loose") doubt(arg);
    if (role === "operand" || (role === "loose" && options.length === 0)) result.operands.push(arg);
    for (const { listed, value } of options) {
      if (!listed || (value && !acceptsValue(listed))) {
        doubt(arg);
        continue;
      }
      // The words after a glob's first are read afresh.
      if (value === next && value?.unknown?.many) {
        // A plain word may be missing altogether, and the option then takes the next one.
        if (mayBeOption(value) || leading || value.unknown.plain) doubt(value);
        else result.operands.push(value);
      }
      const values = result.given.get(listed.name) ?? [];
      result.given.set(listed.name, values);
      if (value) values.push(value);
      apply(result.reading, program, listed, value, harmless);
    }
  }
  return result;
}

/** The listed option that a word may spell, if that takes or does anything, and where its attached value starts. */
function findHazard(word: ScannedWord, list: string, oneDash?: boolean): [Option, number] | undefined {
  const { arg, options, unbundled } = word;
  const { spelling = "", listed, valueAt = 0 } = unbundled ?? options[0] ?? {};
  if (listed && (!unbundled || (isHazard(listed) && spelling.length > 2))) return [listed, valueAt];
  if (!oneDash && spelling.length > (unbundled ? "--abc" : "--").length) {
    const [, longer] =
      [...optionsOf(list)].find(([full, option]) => isHazard(option) && full.startsWith(spelling)) ?? [];
    // Which option an abbreviation means depends on others that are not listed.
    if (longer) return [{ name: longer.name, ending: longer.ending === "=$" ? "=$" : "!" }, valueAt];
  }
  const letter = options.find((option) => option.listed?.ending);
  if (!letter?.listed) return undefined;
  // Behind other letters it may be part of a value, and `-o=f` names `f` to some programs and `=f` to others.
  const isUnclear = /^=[>/]$/.test(letter.listed.ending) && (letter.valueAt > 2 || arg.text[2] === "=");
  return [isUnclear ? { ...letter.listed, ending: "!" } : letter.listed, letter.valueAt];
}

/**
 * Finds the options that write or run code, among others that are not known. Without knowing which of those take a
 * value, every word is looked at unless it is surely text, so that `--` as a value hides nothing.
 */
export function readHazards(program: string, args: Arg[], list: string, rules: OptionRules = {}): Reading {
  const { oneDash, harmless } = rules;
  const reading: Reading = {};
  if (!args.some(mayBeOption) || ![...optionsOf(list).values()].some(isHazard)) return reading;
  for (const word of scanWords(args, list, { oneDash })) {
    const { arg, next, role } = word;
    const [option, valueAt = 0] = findHazard(word, list, oneDash) ?? [];
    if (role === "loose" || (arg.unknown && isHazard(option))) reading.opaque ??= mayHideOption(program, arg);
    else if (option)
      apply(reading, program, option, valueAt < arg.text.length ? attached(arg, valueAt) : next, harmless);
  }
  return reading;
}
