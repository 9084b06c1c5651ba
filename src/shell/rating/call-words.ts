// The words of a call as the table's lines see them, where only some of the program's options are known.
import type { Arg } from "../arg.js";
import { type GivenOption, type ScannedWord, scanWords } from "./option-scan.js";

/** How well a call fits a description. `HIDDEN`: only if an unknown word turns out that way. */
export const [NO, HIDDEN, LIKELY, SURE] = [0, 1, 2, 3];

interface CallOption extends GivenOption {
  /** It stands before the subcommand with a value, so it is not the subcommand's option of that spelling. */
  global?: boolean;
}

export interface Operand {
  arg: Arg;
  /** It is one word, and neither an option nor the value of one. */
  sure: boolean;
  /** The option whose value it may be. */
  after?: GivenOption;
}

export interface CallWords {
  options: CallOption[];
  operands: Operand[];
  /** The first unknown word that may be any option. */
  loose?: Arg;
  /** How many operands come before `--`, if that is there. */
  beforeDashes?: number;
  /** The values of its options, by what they are. */
  paths: Arg[];
  texts: Arg[];
  directories: Arg[];
}

function addOptions(words: CallWords, { arg, next, options }: ScannedWord): void {
  const given = options.filter(({ inValue }) => !inValue);
  for (const option of given) {
    const { value, listed } = option;
    // Some programs take `--dry-run false` as a value.
    const isUndone = !value && option === given.at(-1) && /^(false|no|0)$/.test(next?.text ?? "");
    words.options.push(isUndone ? { ...option, sure: false } : option);
    if (value) (listed?.ending === "=~" ? words.texts : words.paths).push(value);
    if (value && listed?.ending === "=^") words.directories.push(value);
  }
  // What follows a letter that is not listed may be its value.
  const unlisted = given.find(({ listed, value }) => !listed && !value);
  const rest = unlisted ? arg.text.slice(unlisted.valueAt) : "";
  if (/[./]/.test(rest)) words.paths.push({ text: rest });
}

export function sortWords(args: Arg[], list = "", oneDash = false): CallWords {
  const words: CallWords = { options: [], operands: [], paths: [], texts: [], directories: [] };
  for (const word of scanWords(args, list, { oneDash })) {
    const { arg, role, sure } = word;
    if (role === "options") addOptions(words, word);
    else if (role === "dashes") words.beforeDashes ??= words.operands.length;
    else if (role === "loose") {
      words.loose ??= arg;
      words.operands.push({ arg, sure: false });
    } else if (role === "operand") {
      const before = words.options.at(-1);
      const after = sure || words.loose || before?.value ? undefined : before;
      words.operands.push({ arg, sure: sure && !arg.unknown?.many, after });
    }
  }
  return words;
}

function spells({ spelling, listed }: GivenOption, wanted: string): boolean {
  return spelling === wanted || (!listed && spelling.length > 2 && wanted.startsWith(spelling));
}

/** Whether one of these options was given. They are written `-f|--force`, or with a value: `--dry-run=client`. */
export function hasOption(words: CallWords, spellings: string): number {
  let fit = words.loose ? HIDDEN : NO;
  let isDoubtful = !!words.loose;
  for (const spelling of spellings.split("|")) {
    const [name = "", wanted] = spelling.split("=");
    for (const given of words.options) {
      const { value } = given;
      if (given.spelling.startsWith("--no-") && name.startsWith(`--${given.spelling.slice(5)}`)) isDoubtful = true;
      if (given.global || !spells(given, name)) continue;
      if (wanted !== undefined && value?.text !== wanted) {
        isDoubtful ||= !spellings.split("|").includes(`${name}=${value?.text}`);
        if (value?.unknown) fit = Math.max(fit, HIDDEN);
      } else {
        // A flag with a value, as in `--dry-run=false`, may be switched off.
        isDoubtful ||=
          wanted === undefined && !!value && (!!value.unknown || /^(f|false|0|no|none|)$/i.test(value.text));
        fit = Math.max(fit, given.sure && given.spelling === name ? SURE : LIKELY);
      }
    }
  }
  return isDoubtful ? Math.min(fit, LIKELY) : fit;
}

/** Whether one of these options is written out in the call, leaving aside what unknown words may hold. */
export function isGiven(words: CallWords, spellings: string): boolean {
  return hasOption(words, spellings) >= LIKELY;
}

export function valuesOf(words: CallWords, spellings: string): Arg[] {
  const names = spellings.split("|");
  return words.options.flatMap((given) =>
    given.value && names.some((name) => spells(given, name)) ? given.value : [],
  );
}

export function operandsOf(words: CallWords, from = 0): Arg[] {
  return words.operands.slice(from).map(({ arg }) => arg);
}

export function pathsOf(words: CallWords): Arg[] {
  return [...operandsOf(words), ...words.paths];
}
