import { phrase } from "../../model/phrase.js";
import type { Arg } from "../effect.js";
import { literal, type Reading } from "./program.js";

/*
 * An option list is one string, split at spaces. `-o|--output` gives one option two spellings, `-abc` is short for
 * `-a -b -c`, and `-#` stands for `-5` and the like. An ending says what the option takes and does:
 *
 *   =    a value                       =?   a value, but only when it is attached
 *   =>   a file that it writes         =/   a directory in which it writes, which is opaque
 *   =$   shell code, which is opaque   =%   `key=value`, where the value may be shell code; opaque
 *   =!   a value, and it is opaque     !    no value, and it is opaque
 */

interface Option {
  /** Its first spelling. */
  name: string;
  ending: string;
}

export interface Options {
  /** The values of each option that was given, by its first spelling. A flag has none. */
  given: Map<string, Arg[]>;
  operands: Arg[];
  /** What the options write and run, and why they are opaque. */
  reading: Reading;
  /** Whether an option was not understood, so that the operands may be other than they seem. */
  unsure: boolean;
}

const lists = new Map<string, Map<string, Option>>();

function optionsOf(list: string): Map<string, Option> {
  let options = lists.get(list);
  if (options) return options;
  options = new Map();
  for (const [, spellings = "", ending = ""] of list.matchAll(/(-[^\s=!]+)(\S*)/g)) {
    const bundle = /^-\w{2,}$/.test(spellings) ? [...spellings.slice(1)].map((letter) => [`-${letter}`]) : undefined;
    for (const names of bundle ?? [spellings.split("|")]) {
      for (const name of names) options.set(name, { name: names[0] ?? name, ending });
    }
  }
  lists.set(list, options);
  return options;
}

export function mayBeOption({ text, unknown }: Arg): boolean {
  return unknown ? unknown.prefix === "" || unknown.prefix.startsWith("-") : text.startsWith("-") && text !== "-";
}

function takesValue({ ending }: Option): boolean {
  return ending.startsWith("=") && ending !== "=?";
}

/** Adds what an option does to a reading. */
function apply(reading: Reading, program: string, { name, ending }: Option, value: Arg | undefined): void {
  if (value && (ending === "=>" || ending === "=/")) {
    reading.writes ??= [];
    reading.writes.push({ how: ending === "=>" ? "open" : "within", path: value });
  }
  if (value && (ending === "=$" || ending === "=%")) {
    const setting = literal(value.text.slice(value.text.indexOf("=") + 1).replace(/^!/, ""));
    reading.code ??= [];
    reading.code.push(ending === "=$" ? { text: value } : { text: setting, perhaps: true });
  }
  if (ending === "=/") reading.opaque ??= phrase`${`${program} ${name}`} writes files that it does not name`;
  else if (/[!$%]$/.test(ending)) reading.opaque ??= phrase`${`${program} ${name}`} can run or change other things`;
}

/** The part of a word after an option's name, as a word of its own. */
function attached(arg: Arg, from: number): Arg {
  const text = arg.unknown ? arg.unknown.prefix : arg.text;
  if (!arg.unknown) return literal(text.slice(from));
  const { many, guess } = arg.unknown;
  return { text: arg.text, unknown: { prefix: text.slice(from), many, guess: guess?.slice(from) } };
}

function findLong(options: Map<string, Option>, name: string, abbreviates: boolean): Option | undefined {
  if (options.has(name) || !abbreviates) return options.get(name);
  const fitting = [...options].filter(([spelling]) => spelling.startsWith(name));
  return new Set(fitting.map(([, option]) => option.name)).size === 1 ? fitting[0]?.[1] : undefined;
}

export interface Style {
  abbreviates?: boolean;
  /** Options end at the first operand. */
  leading?: boolean;
  /** Options end after one of these. */
  last?: string[];
}

/** Reads arguments as getopt does. */
export function readOptions(program: string, args: Arg[], list: string, style: Style = {}): Options {
  const options = optionsOf(list);
  const result: Options = { given: new Map(), operands: [], reading: {}, unsure: false };
  const doubt = (arg: Arg): void => {
    result.unsure = true;
    result.reading.opaque ??= arg.unknown
      ? phrase`${arg.text} could be any option of ${program}`
      : phrase`${arg.text} is not a known option of ${program}`;
  };
  let at = 0;
  const take = (option: Option, inline: Arg | undefined): void => {
    const value = inline ?? (takesValue(option) ? args[at++] : undefined);
    // The words after a glob's first are read afresh.
    if (value?.unknown?.many && !inline) {
      if (mayBeOption(value) || style.leading) doubt(value);
      else result.operands.push(value);
    }
    const values = result.given.get(option.name) ?? [];
    result.given.set(option.name, values);
    if (value) values.push(value);
    apply(result.reading, program, option, value);
  };
  for (let arg = args[at]; arg && !style.last?.some((name) => result.given.has(name)); arg = args[at]) {
    if (style.leading && (arg.unknown ? !arg.unknown.prefix.startsWith("-") : !mayBeOption(arg))) break;
    at++;
    const text = arg.unknown ? arg.unknown.prefix : arg.text;
    if (!arg.unknown && text === "--") break;
    if (arg.unknown && mayBeOption(arg)) doubt(arg);
    if (!text.startsWith("-") || text === "-") result.operands.push(arg);
    else if (text.startsWith("--")) {
      const equals = text.indexOf("=");
      const option = findLong(options, equals < 0 ? text : text.slice(0, equals), !!style.abbreviates);
      if (!option || (equals >= 0 && !option.ending.startsWith("="))) doubt(arg);
      else take(option, equals < 0 ? undefined : attached(arg, equals + 1));
    } else if (!(options.has("-#") && /^-\d+$/.test(text))) {
      for (let letter = 1; letter < text.length; letter++) {
        const option = options.get(`-${text[letter]}`);
        const valued = option?.ending.startsWith("=");
        if (!option) doubt(arg);
        else take(option, valued && (letter + 1 < text.length || arg.unknown) ? attached(arg, letter + 1) : undefined);
        if (valued) break;
      }
    }
  }
  result.operands = result.operands.concat(args.slice(at));
  return result;
}

/** The option that a word spells among those listed, and where its attached value starts. */
function findHazard(options: Map<string, Option>, text: string, oneDash: boolean): [Option, number] | undefined {
  const equals = text.indexOf("=");
  const name = equals < 0 ? text : text.slice(0, equals);
  const valueAt = equals < 0 ? text.length : equals + 1;
  const long = name.startsWith("--") ? name : `-${name}`;
  const whole = options.get(name) ?? options.get(long);
  if (whole && (name.length > 2 || oneDash)) return [whole, valueAt];
  if (oneDash) return undefined;
  if (name.length > (name === long ? 2 : 4)) {
    const longer = [...options].find(([spelling, { ending }]) => ending.length > 0 && spelling.startsWith(long));
    // Which option an abbreviation means depends on others that are not listed.
    if (longer) return [{ name: longer[1].name, ending: longer[1].ending === "=$" ? "=$" : "!" }, valueAt];
  }
  for (let letter = 1; name !== long && letter < text.length; letter++) {
    const option = options.get(`-${text[letter]}`);
    if (!option?.ending) continue;
    // Behind other letters it may be part of a value, and `-o=f` names `f` to some programs and `=f` to others.
    const unclear = option.ending === "=>" && (letter > 1 || equals === 2);
    return [unclear ? { ...option, ending: "!" } : option, letter + 1];
  }
  return undefined;
}

/**
 * Finds the listed options among others that are not known. Without knowing which of those take a value, every word
 * is looked at, so that `--` as a value hides nothing.
 */
export function readHazards(program: string, args: Arg[], list: string, oneDash = false): Reading {
  const options = optionsOf(list);
  const reading: Reading = {};
  let ended = false;
  for (const [index, arg] of options.size > 0 ? args.entries() : []) {
    if (!mayBeOption(arg)) continue;
    const previous = args[index - 1];
    if (!arg.unknown && arg.text === "--") {
      ended ||=
        !previous ||
        !mayBeOption(previous) ||
        /=|^-\d+$/.test(previous.text) ||
        options.get(previous.text)?.ending === "";
    } else if (arg.unknown) {
      const fixedName = /^--[\w-]+=/.test(arg.unknown.prefix) && !findHazard(options, arg.unknown.prefix, oneDash);
      if (!ended && !fixedName) reading.opaque ??= phrase`${arg.text} could be any option of ${program}`;
    } else {
      const [option, valueAt = 0] = findHazard(options, arg.text, oneDash) ?? [];
      if (option) apply(reading, program, option, valueAt < arg.text.length ? attached(arg, valueAt) : args[index + 1]);
    }
  }
  return reading;
}
