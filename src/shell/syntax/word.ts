import type { DoubleQuotedChild, Word, WordPart } from "unbash";
import { escapeGlob, firstWildcard, unescapeGlob } from "../../paths/glob.js";
import { type Arg, knownPart } from "../arg.js";

export type Dialect = "bash" | "sh" | "zsh";

export interface WordContext {
  dialect: Dialect;
  home: string;
  /** The value of a variable or a substitution, as one word. Undefined if that form is not understood. */
  expand(part: WordPart, quoted: boolean): Arg | undefined;
}

export interface WordReading {
  args: Arg[];
  /** The piece that is not understood. */
  problem?: string;
}

const MAX_BRACE_WORDS = 64;
const MAX_GUESS_LENGTH = 1024;
/** Variables that are put together from each other double in length at each step. */
const MAX_VALUE_LENGTH = 16 * 1024;
const SIMPLE_BRACES = /^((?:[^\\{}]|\\.)*)\{((?:[^\\{}]|\\.)*)\}(.*)$/s;

/** Quoted text, written so that it reads as plain characters among unquoted ones. */
function quote(text: string): string {
  return text.replace(/[\\*?[\]{},~=:.]/g, "\\$&");
}

/** Whether the shell would expand anything in this text between double quotes, or in an unquoted heredoc. */
export function expands(text: string): boolean {
  return /`|\$(?:[\w({[@*#?$!=~^+-]|\\\n)/.test(text.replace(/\\[^\n]/g, " "));
}

/** Joins a word's parts into one text, in which all that was quoted is escaped. */
class WordText {
  text = "";
  problem?: string;
  /** The text before the first part whose value is unknown. */
  before?: string;
  /** The parts whose value is unknown. */
  readonly unknowns: NonNullable<Arg["unknown"]>[] = [];
  /** Whether the shell may make several words of it, or none. */
  splits = false;
  /** Whether a wildcard of its own stands in it, and not only one that a variable was made from. */
  globs = false;
  /** How much of the text came from variables. */
  private expanded = 0;

  /** `whole`: nothing in it is split or taken for a glob, as in an assignment. */
  constructor(
    private readonly context: WordContext,
    private readonly whole: boolean,
  ) {}

  unquoted(raw: string): void {
    // The parser has been seen to take some expansions for plain text.
    const bare = raw.includes("\\") ? raw.replace(/\\[^\n]/g, "_") : raw;
    if (/[\\`'"]|\$(?![/.,:%]|$)/.test(bare)) this.notUnderstood(raw);
    else if (this.whole)
      this.text += raw.replace(/\\.|[*?[\]{}]/gs, (piece) => (piece.length > 1 ? piece : `\\${piece}`));
    else {
      this.text += raw;
      this.globs ||= /[*?[]/.test(bare);
    }
  }

  parts(parts: readonly WordPart[]): void {
    for (const [index, part] of parts.entries()) {
      if (part.type === "Literal" || part.type === "Glob" || (part.type === "BraceExpansion" && !part.parts)) {
        this.unquoted(part.text);
        for (const inner of (part.type === "Glob" && part.parts) || []) {
          if (inner.type !== "Literal") this.context.expand(inner, false);
        }
      } else if (part.type === "SingleQuoted") this.text += quote(part.value);
      else if (part.type === "DoubleQuoted") this.doubleQuoted(part.parts, /\\([$`"\\])|\\\n/g);
      else if (part.type === "AnsiCQuoted") {
        // Other escapes depend on the locale or cut the word short, and sh may not know the form at all.
        const plain = this.context.dialect !== "sh" && !part.text.replace(/\\[ntr\\'"]/g, "").includes("\\");
        if (!plain) this.problem ??= part.text;
        this.text += quote(part.value);
      } else this.expansion(part, false, parts.slice(index + 1, index + 3));
    }
  }

  /** `escapes` are those that the shell undoes here. */
  doubleQuoted(children: readonly (DoubleQuotedChild | WordPart)[], escapes: RegExp): void {
    for (const [index, child] of children.entries()) {
      if (child.type !== "Literal") this.expansion(child, true, children.slice(index + 1, index + 3));
      else if (expands(child.text)) this.notUnderstood(child.text);
      else this.text += quote(child.text.replace(escapes, "$1"));
    }
  }

  private expansion(part: WordPart, quoted: boolean, following: readonly WordPart[]): void {
    const value = this.context.expand(part, quoted);
    const next = part.type === "SimpleExpansion" ? following.map((one) => one.text).join("") : "";
    // To zsh, `$x[…]` is a subscript, which is arithmetic, and `$x:h` is a part of the value.
    if (!value || /^\w*\[/.test(next)) this.notUnderstood(part.text);
    else if (/^:[aAcefFghlpPqQrstuwWx&]/.test(next) || (part.text === "$#" && next !== "")) {
      this.unknown({ prefix: "", many: false, secret: value.unknown?.secret }, !quoted);
    } else this.value(value, quoted || this.whole, value.text.length <= part.text.length);
  }

  /** `isWrittenOut`: the value is no longer than the text that it came from, as a commit message is. */
  private value({ text, unknown }: Arg, quoted: boolean, isWrittenOut: boolean): void {
    if (unknown?.glob !== undefined && quoted) this.text += unknown.glob.replace(/[[\]{},~=:]/g, "\\$&");
    else if (unknown) this.unknown(unknown, !quoted);
    // Bash splits such a value and zsh does not.
    else if (!quoted && /[\s*?[\\(]/.test(text))
      this.unknown({ prefix: "", many: true, guess: escapeGlob(text) }, true);
    else if (this.expanded + text.length > MAX_VALUE_LENGTH && !isWrittenOut)
      this.unknown({ prefix: "", many: false }, !quoted);
    else {
      this.text += quote(text);
      if (!isWrittenOut) this.expanded += text.length;
    }
  }

  private unknown(value: NonNullable<Arg["unknown"]>, unquoted: boolean): void {
    const splits = unquoted && !this.whole && !value.number && !value.fresh;
    // A path may hold a space, and after a space anything may follow.
    const plain = value.plain && !(splits && value.prefix !== "");
    this.before ??= this.text + quote(value.prefix);
    this.splits ||= splits || value.many;
    this.unknowns.push({ ...value, plain, many: (splits && !plain) || value.many });
    const guess = value.guess ?? value.glob;
    const fits = guess !== undefined && this.text.length + guess.length <= MAX_GUESS_LENGTH;
    this.text += fits ? guess.replace(/[[\]{},~=:]/g, "\\$&") : "*";
  }

  notUnderstood(raw: string): void {
    this.problem ??= raw;
    this.unknown({ prefix: "", many: true }, false);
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
  // A `]` that comes first is a member of the set, so `.[].name` has no set at all.
  if (open < 0 || close <= open + 1) return text;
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

function hasChoices(text: string): boolean {
  const bare = text.replace(/\\./gs, "_");
  return bare.includes("{") && bare.lastIndexOf(",") > bare.indexOf("{");
}

/** A word that has a part whose value is unknown. */
function unknownArg(raw: string, word: WordText): Arg {
  const { unknowns, text } = word;
  const scatters = unknowns.length === 0 || unknowns.some((part) => part.many) || hasChoices(text);
  const start = toArg(word.before ?? "");
  const prefix = scatters ? "" : knownPart(start);
  const likely = toArg(text.replace(/(?<!\\)\{[^{}/]*\}/g, "*"));
  const guess = /^\*+$/.test(likely.unknown?.glob ?? "")
    ? undefined
    : (likely.unknown?.glob ?? escapeGlob(likely.text));
  const unknown = {
    prefix,
    many: scatters || word.splits || word.globs,
    guess,
    // A plain part may be empty, and then what follows it starts the word.
    plain: (!scatters && !word.globs && unknowns.every((part) => part.plain) && !/^\*+[-+=]/.test(text)) || undefined,
    number: (text === "*" && unknowns[0]?.number) || undefined,
    job: (text === "*" && unknowns[0]?.job) || undefined,
    secret: unknowns.find((part) => part.secret)?.secret,
    heads: text === "*" ? unknowns[0]?.heads : undefined,
    among: unknowns[0]?.among,
    fresh:
      (!scatters && word.before === quote(unknowns[0]?.prefix ?? "") && unknowns.length === 1 && unknowns[0]?.fresh) ||
      undefined,
  };
  return { text: raw, unknown };
}

function finish(raw: string, word: WordText, dialect: Dialect): WordReading {
  const texts = word.before === undefined ? expandBraces(word.text) : undefined;
  if (!texts) {
    const braces = word.before === undefined || !expandBraces(word.text.replaceAll("*", "_"));
    return { args: [unknownArg(raw, word)], problem: word.problem ?? (braces ? raw : undefined) };
  }
  const problem = texts.length > 1 && dialect === "sh" ? raw : word.problem;
  const args = texts.map(toArg).map((arg): Arg => {
    // Where shells differ, what bash makes of the word is only likely.
    if (problem !== undefined)
      return { ...arg, unknown: { prefix: "", many: true, guess: arg.unknown?.glob ?? escapeGlob(arg.text) } };
    return arg.unknown && !word.globs ? { text: raw, unknown: { ...arg.unknown, many: false } } : arg;
  });
  return { args, problem };
}

/** What the shell makes of a word. As the `value` of an assignment, it is always one. */
export function readWord(word: Word, context: WordContext, as: "argument" | "value" = "argument"): WordReading {
  const raw = word.text;
  if (/^[\w./+@%-][\w./+@%:=,-]*$/.test(raw) && !raw.includes(":=")) return { args: [{ text: raw }] };
  const text = new WordText(context, as === "value");
  if (word.parts) text.parts(word.parts);
  else text.unquoted(raw);
  const bare = text.text.replace(/\\./gs, "_");
  if (/^~(\/|$)/.test(raw)) {
    text.text = quote(context.home) + text.text.slice(1);
    text.before &&= quote(context.home) + text.before.slice(1);
  }
  // `~user` and `x=~`, which shells expand differently, and `=ls`, which to zsh is the path of that program.
  const otherTilde = bare.startsWith("~") && !/^~(\/|$)/.test(raw);
  const innerTilde = (as === "value" || (/^\w/.test(raw) && bare.includes("="))) && /[=:]~/.test(bare);
  if (otherTilde || innerTilde || /^=[^=]/.test(bare) || (as === "value" && bare.includes(":="))) {
    text.problem ??= raw;
    text.before = "";
  }
  if (raw.includes("$\\\n") || (word.parts && word.parts.map((part) => part.text).join("") !== raw))
    text.notUnderstood(raw);
  // An empty variable with no quotes around it leaves no word at all.
  if (as === "argument" && text.text === "" && text.before === undefined && !/['"]/.test(raw)) return { args: [] };
  return finish(raw, text, context.dialect);
}

/** The text of a heredoc whose delimiter is not quoted. */
export function readExpandingText(raw: string, parts: readonly WordPart[], context: WordContext): WordReading {
  const text = new WordText(context, true);
  text.doubleQuoted(parts, /\\([$`\\])/g);
  if (parts.map((part) => part.text).join("") !== raw) text.notUnderstood(raw);
  return finish(raw, text, context.dialect);
}
