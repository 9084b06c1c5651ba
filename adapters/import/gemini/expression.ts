// Gemini CLI matches regular expressions against a call's arguments as JSON. Here they become texts with wildcards.
import { ANY } from "../entries/reach.js";

/** Stands for the quote that closes the value. */
const END = "\x01";
/** Stands for `\b`. */
const EDGE = "\x02";
const MAX_TEXTS = 200;
const MAX_LENGTH = 2000;
const PIECE = /\((?:\?(?:<?[=!]|P?<\w+>|\w*[:)]))?|\)|\||\[\^?\]?(?:\\.|[^\]\\])*\]|\\(?:x[\da-fA-F]{2}|.)|./sy;
const REPEAT = /(?:[*+?]|\{\d+,?\d*\})\??/y;

/** `fewer` keeps only texts that the expression surely matches, and `more` adds whatever it might. */
export type Leaning = "fewer" | "more";

/**
 * The values that an expression matches from their start. Nothing in it ends a value but a quote, so most end in a wildcard.
 * Undefined if it is too involved.
 */
export function textsOf(expression: string, leaning: Leaning): string[] | undefined {
  if (expression.length > MAX_LENGTH) return undefined;
  const reader = new ExpressionReader(expression, leaning);
  const texts = reader.alternatives();
  if (!reader.isSound) return undefined;
  return [...new Set(texts.flatMap((text) => finish(text, leaning)).map((text) => text.replace(/\0+/g, ANY)))];
}

function finish(text: string, leaning: Leaning): string[] {
  const [value = "", ...after] = text.split(END);
  if (leaning === "more") return [after.join("") === "" && after.length > 0 ? value : value + ANY];
  if (after.join("") !== "" || /^ | {2}/.test(value) || text.includes(` ${END}`)) return [];
  const plain = value.replaceAll(`${EDGE} `, " ");
  const endsAtEdge = plain.endsWith(EDGE);
  const words = endsAtEdge ? plain.slice(0, -1) : plain;
  // An edge is kept only where it is sure to be one: after a letter, and before a space or the end.
  if (
    words.includes(EDGE) ||
    value
      .split(EDGE)
      .slice(0, -1)
      .some((before) => !/\w$/.test(before))
  )
    return [];
  if (after.length > 0) return [words];
  return endsAtEdge ? [words, `${words} ${ANY}`] : [words + ANY];
}

class ExpressionReader {
  private at = 0;
  private depth = 0;
  private hasFailed = false;

  constructor(
    private readonly expression: string,
    private readonly leaning: Leaning,
  ) {}

  get isSound(): boolean {
    return !this.hasFailed && this.depth === 0;
  }

  /** Reads up to the end of the group. */
  alternatives(): string[] {
    const done: string[] = [];
    let texts = [""];
    for (let piece = this.take(PIECE); piece && !this.hasFailed; piece = this.take(PIECE)) {
      if (piece === ")") {
        this.hasFailed ||= --this.depth < 0;
        break;
      }
      if (piece === "|") {
        done.push(...texts);
        texts = [""];
        continue;
      }
      const once = piece.startsWith("(") ? this.group(piece) : this.single(piece);
      const endings = this.repeated(piece, once, this.take(REPEAT));
      texts = texts.flatMap((start) => endings.map((ending) => start + ending));
      this.hasFailed ||= done.length + texts.length > MAX_TEXTS;
    }
    return [...done, ...texts];
  }

  private group(opening: string): string[] {
    // A flag such as (?i) changes what the rest means.
    this.hasFailed ||= /^\(\?(\w+:|\w*\))/.test(opening);
    this.depth++;
    const texts = this.alternatives();
    const looksAround = /[=!]$/.test(opening);
    this.hasFailed ||= looksAround && this.leaning === "fewer";
    return looksAround ? [""] : texts;
  }

  private single(piece: string): string[] {
    const either = (fewer: string[], more: string[]): string[] => (this.leaning === "fewer" ? fewer : more);
    // The value lies inside the JSON, so Gemini CLI never matched an anchor. It still shows what was meant.
    if (piece === "^") return either([], [""]);
    if (piece === "$") return either([], [END]);
    if (piece === '"' || piece === '\\"') return [END];
    if (piece === "\\s") return [" "];
    if (piece === "\\b") return either([EDGE], [""]);
    if (piece === ".") return either(["."], [ANY]);
    if (/^\[(\\s|[\w "/])+\]$/.test(piece)) {
      return (piece.slice(1, -1).match(/\\s|./g) ?? []).flatMap((member) => this.single(member));
    }
    const character = /^\\?([^\\])$/s.exec(piece)?.[1];
    const isLiteral = character !== undefined && character >= " " && !/^(\\\w|[*+?[])$/.test(piece);
    return isLiteral ? [character] : either([], [ANY]);
  }

  private repeated(piece: string, once: string[], repeat: string | undefined): string[] {
    if (!repeat) return once;
    const [sign] = repeat;
    if (sign === "?") return ["", ...once];
    if (piece === "." && sign === "*") return [ANY];
    // The words of a command are compared with one space between them.
    const isSpace = once.length > 0 && once.every((text) => text === " ");
    if (this.leaning === "more" && (!isSpace || sign === "{")) return [ANY];
    return sign === "{" || piece === "." ? [] : sign === "*" ? ["", ...once] : once;
  }

  private take(expression: RegExp): string | undefined {
    expression.lastIndex = this.at;
    const found = expression.exec(this.expression)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }
}
