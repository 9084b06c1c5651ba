// The one scan of a call's words. options.ts tells from it what the options do, and call-words.ts what the call is.
import { type Arg, attached, knownPart, mayBeOption } from "../arg.js";
import { acceptsValue, isHazard, needsValue, type Option, optionsOf } from "./option-list.js";

export interface Style {
  /** The list has all the options, so it is known which take a value. Otherwise any that is not listed may. */
  complete?: boolean;
  /** The start of a long option stands for it, if it starts no other. */
  abbreviates?: boolean;
  /** Long options may have one dash, so short ones cannot be bundled. */
  oneDash?: boolean;
  /** Options end at the first operand. */
  leading?: boolean;
  /** Options end after this one. */
  last?: string;
}

export interface GivenOption {
  /** As it was written, without its value. */
  spelling: string;
  /** What the list says of it. Undefined if the list does not have it. */
  listed?: Option;
  value?: Arg;
  /** Where in its word an attached value would start. */
  valueAt: number;
  /** It cannot be the value of another option. */
  sure: boolean;
  /** It is a letter behind the `=` of `-a=bc`, which to most programs starts a value. */
  inValue?: boolean;
}

/** A word of a call. One that is surely the value of the option before it is found only in that option. */
export interface ScannedWord {
  arg: Arg;
  next?: Arg;
  /** A `loose` word is unknown, and may be any option. A `count` is `-5` or the like. */
  role: "operand" | "options" | "loose" | "count" | "dashes";
  /** It cannot be the value of an option. */
  sure: boolean;
  options: GivenOption[];
  /** A bundle read as one long option, as some programs read `-name`. */
  unbundled?: GivenOption;
}

type Known = ReadonlyMap<string, Option>;

function roleOf(arg: Arg, known: Known, { complete }: Style): ScannedWord["role"] {
  if (!mayBeOption(arg)) return "operand";
  if (arg.unknown) return /^--[\w-]+=/.test(arg.unknown.prefix) ? "options" : "loose";
  if (arg.text === "--") return "dashes";
  if (!/^-\d+$/.test(arg.text)) return "options";
  if (complete) return known.has("-#") ? "count" : "options";
  return known.has(arg.text) || [...arg.text].some((digit) => isHazard(known.get(`-${digit}`))) ? "options" : "count";
}

function abbreviated(start: string, known: Known): Option | undefined {
  const fitting = [...known].filter(([spelling]) => spelling.startsWith(start)).map(([, option]) => option);
  return fitting.every(({ name }) => name === fitting[0]?.name) ? fitting[0] : undefined;
}

/** Reads `--name` or `--name=value`. */
function longOption(arg: Arg, sure: boolean, known: Known, { oneDash, abbreviates }: Style): GivenOption {
  const text = knownPart(arg);
  const [name = ""] = text.split("=", 1);
  // To programs with one dash, `-out` and `--out` are the same. The table writes such options with two.
  const bare = name.replace(/^--?/, "");
  const spelling = oneDash ? (bare.length > 1 ? "--" : "-") + bare : name;
  const listed = known.get(spelling) ?? known.get(name) ?? (abbreviates ? abbreviated(name, known) : undefined);
  const valueAt = name.length + 1;
  return { spelling, listed, value: name === text ? undefined : attached(arg, valueAt), valueAt, sure };
}

/** Reads `-abc` up to the first letter that takes a value. */
function bundledOptions(arg: Arg, startsSure: boolean, known: Known, { complete }: Style): GivenOption[] {
  const text = knownPart(arg);
  const options: GivenOption[] = [];
  const seen = new Set<string>();
  let sure = startsSure;
  let inValue = false;
  for (let valueAt = 2; valueAt <= text.length; valueAt++) {
    const spelling = `-${text[valueAt - 1]}`;
    const listed = known.get(spelling);
    const isLast = valueAt === text.length;
    // To getopt, the value of `-o=f` is `=f`.
    const hasEquals: boolean = !complete && !inValue && text[valueAt] === "=";
    const hasValue = hasEquals || (acceptsValue(listed) && (!isLast || !!arg.unknown));
    const value = hasValue ? attached(arg, valueAt + Number(hasEquals)) : undefined;
    if (isLast || value || !seen.has(spelling)) options.push({ spelling, listed, value, valueAt, sure, inValue });
    if (acceptsValue(listed)) break;
    seen.add(spelling);
    inValue ||= hasEquals;
    // The letters after one that is not known may be its value.
    sure &&= !!listed;
  }
  return options;
}

function readOptionWord(word: ScannedWord, sure: boolean, known: Known, style: Style): void {
  if (style.oneDash || knownPart(word.arg).startsWith("--")) word.options = [longOption(word.arg, sure, known, style)];
  else {
    word.options = bundledOptions(word.arg, sure, known, style);
    word.unbundled = longOption(word.arg, sure, known, { oneDash: true });
  }
}

/** Whether the word after an option that needs a value is that value and no more, whatever else was misread. */
function isSurelyValue({ sure, listed }: GivenOption, next: Arg): boolean {
  return sure && !next.unknown?.many && (listed?.ending === "=~" || !mayBeOption(next));
}

/** Tells the options of a call from their values and its operands, as far as a list of its options allows. */
export function scanWords(args: Arg[], list: string, style: Style): ScannedWord[] {
  const known = optionsOf(list);
  const words: ScannedWord[] = [];
  let at = 0;
  // Whether the word before may be an option that takes this one, and whether any may have ended the options.
  let mayBeValue = false;
  let mayHaveEnded = false;
  for (let arg = args[at]; arg; arg = args[at]) {
    const role = roleOf(arg, known, style);
    if (style.leading && (role === "operand" || knownPart(arg) === "")) break;
    const next = args[++at];
    const word: ScannedWord = { arg, next, role, sure: !mayBeValue, options: [] };
    words.push(word);
    if (role === "dashes" && word.sure) break;
    mayHaveEnded ||= role === "dashes";
    const sure: boolean = word.sure && !mayHaveEnded;
    // A count settles no doubt about the option before it.
    mayBeValue = (role === "loose" && !style.complete) || (role === "count" && !sure);
    if (role === "options" || (role === "loose" && style.complete)) readOptionWord(word, sure, known, style);

    const option = word.options.findLast(({ inValue }) => !inValue);
    if (option && !option.value) {
      if (needsValue(option.listed)) option.value = next;
      if (option.value && (style.complete || isSurelyValue(option, option.value))) at++;
      else mayBeValue = !style.complete && (!option.listed || !!option.value);
    }
    if (style.last && word.options.some(({ listed }) => listed?.name === style.last)) break;
  }
  return words.concat(args.slice(at).map((arg) => ({ arg, role: "operand", sure: true, options: [] })));
}
