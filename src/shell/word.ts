import type { DoubleQuotedChild, Word, WordPart } from "unbash";
import type { Arg } from "./effect.js";
import { escapeGlob, firstWildcard, unescapeGlob } from "./glob.js";

export type Dialect = "bash" | "sh" | "zsh";

export interface WordContext {
  dialect: Dialect;
  home: string;
  /** Whether bash may be macOS's 3.2. */
  bsd: boolean;
  /** What variables probably hold. It only ever adds to what deny rules and the guard see. */
  variables: ReadonlyMap<string, string>;
}

export interface WordReading {
  args: Arg[];
  /** The piece that is not understood. */
  problem?: string;
  /** The parts that may hold commands. */
  nested: WordPart[];
  /** Whether it holds `"$(cat <<'EOF' … EOF)"`, which is a literal made by running `cat`. */
  runsCat: boolean;
}

const MAX_BRACE_WORDS = 64;
const MAX_GUESS_LENGTH = 1024;
const CAT_HEREDOC = /^\$\(cat <<[ ]?(['"])(\w+)\1\n/;
const PLAIN_PAIR = /\([^()'"`\\#\n]*\)|(['"`])[^()'"`\\#\n]*\1/g;
const SIMPLE_BRACES = /^((?:[^\\{}]|\\.)*)\{((?:[^\\{}]|\\.)*)\}(.*)$/s;

/** Quoted text, written so that it reads as plain characters among unquoted ones. */
function quote(text: string): string {
  return text.replace(/[\\*?[\]{},~=:.]/g, "\\$&");
}

/** Whether the shell would expand anything in this text between double quotes, or in an unquoted heredoc. */
export function expands(text: string): boolean {
  return /`|\$(?:[\w({[@*#?$!=~^+-]|\\\n)/.test(text.replace(/\\[^\n]/g, " "));
}

function catHeredoc(text: string, { dialect, bsd }: WordContext): string | undefined {
  const [opening, , delimiter] = CAT_HEREDOC.exec(text) ?? [];
  if (!opening || !delimiter || dialect === "zsh" || text.includes("\\\n")) return undefined;
  // Inside a substitution, bash ends a heredoc at a line that merely starts with the delimiter.
  const end = text.indexOf(`\n${delimiter}`, opening.length - 1);
  if (end < 0 || !/^\n\s*\)$/.test(text.slice(end + 1 + delimiter.length))) return undefined;
  let last = end;
  while (last > opening.length && text[last - 1] === "\n") last--;
  const body = text.slice(opening.length, last);
  // Bash 3.2 finds the end of a substitution by pairing quotes and parentheses, in a heredoc too.
  return bsd && /[()'"`\\]/.test(body.replace(PLAIN_PAIR, "")) ? undefined : body;
}

/** Joins a word's parts into one text, in which all that was quoted is escaped. */
class Scan {
  text = "";
  problem?: string;
  runsCat = false;
  readonly nested: WordPart[] = [];
  /** The text before the first part whose value is unknown. */
  before?: string;
  splits = false;

  constructor(private readonly context: WordContext) {}

  unquoted(raw: string): void {
    // The parser has been seen to take some expansions for plain text.
    const bare = raw.includes("\\") ? raw.replace(/\\[^\n]/g, "_") : raw;
    if (/[\\`'"]|\$(?![/.,:%]|$)/.test(bare)) this.unknown(raw, true);
    else this.text += raw;
  }

  part(part: WordPart): void {
    if (part.type === "Literal" || part.type === "Glob" || (part.type === "BraceExpansion" && !part.parts)) {
      this.unquoted(part.text);
      if (part.type === "Glob") this.nested.push(...(part.parts ?? []).filter((one) => one.type !== "Literal"));
    } else if (part.type === "SingleQuoted") this.text += quote(part.value);
    else if (part.type === "DoubleQuoted") for (const child of part.parts) this.doubleQuoted(child);
    else if (part.type === "AnsiCQuoted") {
      // Other escapes depend on the locale or cut the word short, and sh may not know the form at all.
      const plain = this.context.dialect === "bash" && !part.text.replace(/\\[ntr\\'"]/g, "").includes("\\");
      if (!plain) this.problem ??= part.text;
      this.text += quote(part.value);
    } else this.expansion(part, part.type !== "ProcessSubstitution");
  }

  private doubleQuoted(child: DoubleQuotedChild): void {
    const body = child.type === "CommandExpansion" ? catHeredoc(child.text, this.context) : undefined;
    if (body !== undefined) {
      this.runsCat = true;
      this.text += quote(body);
    } else if (child.type !== "Literal") this.expansion(child, child.text.includes("@"));
    else if (expands(child.text)) this.unknown(child.text, false);
    else this.text += quote(child.text.replace(/\\([$`"\\])|\\\n/g, "$1"));
  }

  private expansion(part: WordPart, splits: boolean): void {
    this.nested.push(part);
    const name = /^\$(?:(\w+)|\{(\w+)\})$/.exec(part.text);
    this.unknown(part.text, splits, this.context.variables.get(name?.[1] ?? name?.[2] ?? ""));
  }

  unknown(raw: string, splits: boolean, likely?: string): void {
    this.problem ??= raw;
    this.before ??= this.text;
    this.splits ||= splits;
    // Variables that are put together from each other double in length at each step.
    this.text += likely === undefined || this.text.length + likely.length > MAX_GUESS_LENGTH ? "*" : quote(likely);
  }
}

/** The words that `a{b,c}` stands for. Undefined for ranges, nested braces and too many words. */
function expandBraces(text: string): string[] | undefined {
  if (!text.includes("{")) return [text];
  const bare = text.replace(/\\./gs, "_");
  const inside = bare.slice(bare.indexOf("{"), bare.lastIndexOf("}") + 1);
  if (!bare.includes("{") || !/,|\.\./.test(inside)) return [text];
  const [, before, choices, after] = (text.length <= 1024 && SIMPLE_BRACES.exec(text)) || [];
  const middles = choices?.match(/(?<=^|,)(?:[^\\,]|\\.)*(?=,|$)/gs) ?? [];
  if (middles.length < 2 || choices?.includes("\\") || /[{}]/.test(bare.replace(/\{[^{}]*,[^{}]*\}/g, "")))
    return undefined;
  const ends = expandBraces(after ?? "");
  if (!ends || ends.length * middles.length > MAX_BRACE_WORDS) return undefined;
  const words = middles.flatMap((middle) => ends.map((end) => before + middle + end));
  return words.some((word) => word === "" || word.startsWith("~")) ? undefined : words;
}

/** The text as a glob of `*` and `?` alone, which fits at least what the shell's does. */
function widenBrackets(text: string): string {
  const bare = text.replace(/\\./gs, "__");
  const open = bare.indexOf("[");
  const close = text.lastIndexOf("]");
  if (open < 0 || close < open) return text;
  const middle = text.slice(open, close + 1);
  return (
    text.slice(0, open) +
    (/^\[[^[\]/\\]+\]$/.test(middle) ? "?" : middle.includes("/") ? "**" : "*") +
    text.slice(close + 1)
  );
}

function toArg(text: string): Arg {
  const glob = text.includes("[") ? widenBrackets(text) : text;
  const wildcard = firstWildcard(glob);
  if (wildcard < 0) return { text: unescapeGlob(text) };
  const prefix = unescapeGlob(glob.slice(0, wildcard));
  return {
    text: unescapeGlob(text),
    unknown: { prefix, many: true, glob: glob.replace(/\\([^*?\\])|(\\.)/gs, "$1$2") },
  };
}

/** What the shell makes of a word. */
export function readWord(word: Word, context: WordContext): WordReading {
  const raw = word.text;
  if (/^[\w./+@%-][\w./+@%:=,-]*$/.test(raw)) return { args: [{ text: raw }], nested: [], runsCat: false };
  const scan = new Scan(context);
  if (!word.parts) scan.unquoted(raw);
  for (const part of word.parts ?? []) scan.part(part);
  const bare = scan.text.replace(/\\./gs, "_");
  if (/^~(\/|$)/.test(raw)) scan.text = quote(context.home) + scan.text.slice(1);
  // `~user`, and `x=~`, which bash expands and sh does not.
  else if (bare.startsWith("~") || (/^\w/.test(raw) && bare.includes("=") && /[=:]~/.test(bare))) {
    scan.problem ??= raw;
    scan.before = "";
  }
  // To zsh, `=ls` is the path of that program.
  if (/^["']*=[^=]/.test(raw) && /^=[^=]/.test(bare)) scan.unknown(raw, false);
  if (raw.includes("$\\\n") || (word.parts && word.parts.map((part) => part.text).join("") !== raw))
    scan.unknown(raw, true);
  if (context.dialect === "zsh" && (/^[=!]|[*?[\]{}^#]/.test(bare) || /''|\$/.test(raw))) scan.problem ??= raw;
  const texts = scan.before === undefined ? expandBraces(scan.text) : undefined;
  const { nested, runsCat } = scan;
  if (texts) {
    const problem = texts.length > 1 && context.dialect !== "bash" ? raw : scan.problem;
    const args = texts.map(toArg);
    // Where shells differ, what bash makes of the word is only likely.
    const doubted = (arg: Arg): Arg => ({
      ...arg,
      unknown: { prefix: "", many: true, guess: arg.unknown?.glob ?? escapeGlob(arg.text) },
    });
    return { args: problem === undefined ? args : args.map(doubted), problem, nested, runsCat };
  }
  const many = scan.splits || scan.before === undefined || /[*?[{]/.test(raw.replace(/"[^"]*"/g, ""));
  const known = toArg(scan.before ?? "");
  const prefix = many || known.unknown || bare.startsWith("=") ? "" : known.text;
  const likely = toArg(scan.text.replace(/\{[^{}/]*\}/g, "*"));
  const guess = likely.unknown?.prefix === "" ? undefined : (likely.unknown?.glob ?? escapeGlob(likely.text));
  return { args: [{ text: raw, unknown: { prefix, many, guess } }], problem: scan.problem ?? raw, nested, runsCat };
}

/** An argument's value, or failing that its likely one. */
export function likelyValue({ text, unknown }: Arg): string | undefined {
  if (!unknown) return text;
  return unknown.guess !== undefined && firstWildcard(unknown.guess) < 0 ? unescapeGlob(unknown.guess) : undefined;
}
