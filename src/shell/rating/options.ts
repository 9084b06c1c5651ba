import { type Phrase, phrase } from "../../model/phrase.js";
import { type Arg, attached, literal, mayBeOption } from "../arg.js";
import type { Reading } from "./reading.js";

/*
 * An option list is one string, split at spaces. `-o|--output` gives one option two spellings, `-abc` is short for
 * `-a -b -c`, and `-#` stands for `-5` and the like. An ending says what the option takes and does:
 *
 *   =    a value                       =?   a value, but only when it is attached
 *   =~   text, which is never a path, and is the next word even if that starts with a dash
 *   =^   a directory that it works in  =&   inline code in another language
 *   =>   a file that it writes         =/   a directory in which it writes
 *   =$   shell code, which is opaque   =%   `key=value`, where the value may be shell code; opaque
 *   =!   a value, and it is opaque     !    no value, and it is opaque
 */

export interface Option {
  /** Its first spelling. */
  name: string;
  /** Its first long spelling, if it has one. */
  long?: string;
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

export function optionsOf(list: string): Map<string, Option> {
  let options = lists.get(list);
  if (options) return options;
  options = new Map();
  for (const [, spellings = "", ending = ""] of list.matchAll(/(-[^\s=!]+)(\S*)/g)) {
    const bundle = /^-\w{2,}$/.test(spellings) ? [...spellings.slice(1)].map((letter) => [`-${letter}`]) : undefined;
    for (const names of bundle ?? [spellings.split("|")]) {
      const long = names.find((name) => name.startsWith("--"));
      for (const name of names) options.set(name, { name: names[0] ?? name, long, ending });
    }
  }
  lists.set(list, options);
  return options;
}

/** Whether an unknown word is `--name=` and a value, so that it is no other option. */
export function hasKnownName({ unknown }: Arg): boolean {
  return /^--[\w-]+=/.test(unknown?.prefix ?? "");
}

export function takesValue({ ending }: Option): boolean {
  return ending.startsWith("=") && ending !== "=?";
}

/** Adds what an option does to a reading. */
export function apply(reading: Reading, program: string, { name, ending }: Option, value: Arg | undefined): void {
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

export function isHarmlessValue(harmless: RegExp | undefined, { name }: Option, value: Arg | undefined): boolean {
  return !!harmless && !!value && !value.unknown && harmless.test(`${name}=${value.text}`);
}

export function mayHideOption(program: string, word: Arg): Phrase {
  return phrase`${word.text} is only known when the command runs, and could change what ${program} does`;
}

export function unknownOption(program: string, word: Arg): Phrase {
  return phrase`sayso does not know what ${word.text} makes ${program} do`;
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
  /** Matches `-option=value` where the option does nothing that its ending warns of. */
  harmless?: RegExp;
}

/** Reads arguments as getopt does. */
export function readOptions(program: string, args: Arg[], list: string, style: Style = {}): Options {
  const options = optionsOf(list);
  const result: Options = { given: new Map(), operands: [], reading: {}, unsure: false };
  const doubt = (arg: Arg): void => {
    result.unsure = true;
    result.reading.opaque ??= arg.unknown ? mayHideOption(program, arg) : unknownOption(program, arg);
  };
  let at = 0;
  const take = (option: Option, inline: Arg | undefined): void => {
    const value = inline ?? (takesValue(option) ? args[at++] : undefined);
    // The words after a glob's first are read afresh.
    if (value?.unknown?.many && !inline) {
      // A plain word may be missing altogether, and the option then takes the next one.
      if (mayBeOption(value) || style.leading || value.unknown.plain) doubt(value);
      else result.operands.push(value);
    }
    const values = result.given.get(option.name) ?? [];
    result.given.set(option.name, values);
    if (value) values.push(value);
    if (!isHarmlessValue(style.harmless, option, value)) apply(result.reading, program, option, value);
  };
  for (let arg = args[at]; arg && !style.last?.some((name) => result.given.has(name)); arg = args[at]) {
    if (style.leading && (arg.unknown ? !arg.unknown.prefix.startsWith("-") : !mayBeOption(arg))) break;
    at++;
    const text = arg.unknown ? arg.unknown.prefix : arg.text;
    if (!arg.unknown && text === "--") break;
    if (arg.unknown && mayBeOption(arg) && !hasKnownName(arg)) doubt(arg);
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
