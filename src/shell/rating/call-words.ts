import { type Arg, attached, mayBeOption } from "../arg.js";
import { hasKnownName, type Option, optionsOf, takesValue } from "./options.js";

/** How well a call fits a description. `HIDDEN`: only if an unknown word turns out that way. */
export const [NO, HIDDEN, LIKELY, SURE] = [0, 1, 2, 3];

export interface GivenOption {
  /** As it was written, without its value. */
  spelling: string;
  /** The long spelling that the table has for it. */
  name?: string;
  value?: Arg;
  /** The table says that its value is text. */
  isText?: boolean;
  /** The table has it under this spelling, so it abbreviates no other. */
  listed: boolean;
  /** It cannot be the value of another option. */
  sure: boolean;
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

/** The arguments of a call, sorted as far as they can be when only some of its options are known. */
export interface CallWords {
  options: GivenOption[];
  operands: Operand[];
  /** The first unknown word that may be any option. */
  loose?: Arg;
  /** How many operands come before `--`, if that is there. */
  beforeDashes?: number;
  /** The values of its options, by what they are. */
  paths: Arg[];
  texts: Arg[];
  directories: Arg[];
  /** The places of the arguments that are surely no options: text, and all after `--`. */
  plain: Set<number>;
}

class Sorter {
  readonly words: CallWords = { options: [], operands: [], paths: [], texts: [], directories: [], plain: new Set() };
  private at = 0;
  /** The word before may be an option that takes this one as its value. */
  private open = false;
  /** A word before may have ended the options. */
  private perhapsEnded = false;

  constructor(
    private readonly args: Arg[],
    private readonly known: Map<string, Option>,
    private readonly oneDash: boolean,
  ) {}

  sort(): CallWords {
    const { args, words } = this;
    for (let arg = args[this.at++]; arg; arg = args[this.at++]) {
      const sure = !this.open;
      const after = this.open && !words.loose && !words.options.at(-1)?.value ? words.options.at(-1) : undefined;
      this.open = false;
      if (!mayBeOption(arg)) words.operands.push({ arg, sure: sure && !arg.unknown?.many, after });
      else if (!arg.unknown && arg.text === "--") this.dashes(sure);
      else if (arg.unknown && !hasKnownName(arg)) {
        words.loose ??= arg;
        words.operands.push({ arg, sure: false });
        this.open = true;
      } else this.option(arg, sure && !this.perhapsEnded);
    }
    return words;
  }

  private dashes(sure: boolean): void {
    const { args, words } = this;
    words.beforeDashes ??= words.operands.length;
    this.perhapsEnded = true;
    for (let arg = args[this.at]; sure && arg; arg = args[++this.at]) {
      words.plain.add(this.at);
      words.operands.push({ arg, sure: !arg.unknown?.many });
    }
  }

  private option(arg: Arg, sure: boolean): void {
    const text = arg.unknown?.prefix ?? arg.text;
    if (/^-\d+$/.test(text) && !this.known.has(text)) {
      // A count is passed over, but it settles no doubt about the option before it.
      this.open = !sure;
      return;
    }
    if (!text.startsWith("--") && !this.oneDash) {
      this.bundle(arg, sure);
      return;
    }
    const equals = text.indexOf("=");
    const name = equals < 0 ? text : text.slice(0, equals);
    // To programs with one dash, `-out` and `--out` are the same. The table writes such options with two.
    const spelling = this.oneDash ? name.replace(/^--?/, name.replace(/^--?/, "").length > 1 ? "--" : "-") : name;
    this.add(spelling, equals < 0 ? undefined : attached(arg, equals + 1), sure);
  }

  private bundle(arg: Arg, startsSure: boolean): void {
    const { text } = arg;
    const seen = new Set<string>();
    let sure = startsSure;
    let firstUnlisted: number | undefined;
    for (let at = 1; at < text.length; at++) {
      const spelling = `-${text[at]}`;
      const option = this.known.get(spelling);
      const isLast = at + 1 === text.length;
      const hasValue = !isLast && (text[at + 1] === "=" || !!option?.ending.startsWith("="));
      const value = hasValue ? attached(arg, at + (text[at + 1] === "=" ? 2 : 1)) : undefined;
      if (isLast || hasValue) this.add(spelling, value, sure);
      else if (!seen.has(spelling)) this.words.options.push({ spelling, name: option?.long, listed: !!option, sure });
      if (hasValue) break;
      seen.add(spelling);
      // The letters after one that is not known may be its value.
      if (!option) firstUnlisted ??= at;
      sure &&= !!option;
    }
    const rest = firstUnlisted === undefined ? "" : text.slice(firstUnlisted + 1);
    if (/[./]/.test(rest)) this.words.paths.push({ text: rest });
  }

  private add(spelling: string, inline: Arg | undefined, sure: boolean): void {
    const { words } = this;
    const option = this.known.get(spelling);
    const next = this.args[this.at];
    const isText = option?.ending === "=~";
    const takesNext = !inline && !!option && takesValue(option);
    const value = takesNext ? next : inline;
    // Some programs take `--dry-run false` as a value.
    const isUndone = !value && /^(false|no|0)$/.test(next?.text ?? "");
    words.options.push({ spelling, name: option?.long, value, isText, listed: !!option, sure: sure && !isUndone });
    if (value) (isText ? words.texts : words.paths).push(value);
    if (value && option?.ending === "=^") words.directories.push(value);
    if (takesNext && next && sure && !next.unknown?.many && (isText || !mayBeOption(next))) words.plain.add(this.at++);
    else this.open = !inline && (!option || takesNext);
  }
}

export function sortWords(args: Arg[], list: string, oneDash = false): CallWords {
  return new Sorter(args, optionsOf(list), oneDash).sort();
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
