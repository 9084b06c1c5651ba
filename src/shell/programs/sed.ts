import { phrase } from "../../model/phrase.js";
import { literal } from "../arg.js";
import type { Options } from "../rating/options.js";
import type { Invoked, Program } from "../rating/program.js";
import { listOf } from "../rating/rate-lines.js";
import type { Rating, Reading, Write } from "../rating/reading.js";

/** Reads a script as GNU sed does, to find the commands that write (`w`) or run (`e`). */
class SedScript {
  readonly written: string[] = [];
  readonly executed: string[] = [];
  readonly included: string[] = [];
  private at = 0;

  constructor(private readonly text: string) {}

  /** False if the script is not understood. */
  read(): boolean {
    while (this.take(/[\s;]*/y) !== undefined && this.at < this.text.length) {
      if (!this.address() || (this.take(/[ \t]*,[ \t]*/y) !== undefined && !this.address())) return false;
      this.take(/[ \t!]*/y);
      if (!this.command(this.text[this.at++] ?? "")) return false;
    }
    return true;
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text)?.[0];
    this.at += match?.length ?? 0;
    return match;
  }

  private restOfLine(): string {
    return this.take(/[^\n]*/y)?.trimStart() ?? "";
  }

  private address(): boolean {
    if (this.take(/\$|[+~]?\d+(~\d+)?/y) !== undefined) return true;
    const opening = this.take(/\/|\\./y);
    if (opening === undefined) return true;
    return this.delimited(opening.at(-1) ?? "", true) && this.take(/[IM]*/y) !== undefined;
  }

  private delimited(delimiter: string, isRegex: boolean): boolean {
    if (!/^[ -Z^-~]$/.test(delimiter)) return false;
    for (let char = this.text[this.at++]; char !== delimiter; char = this.text[this.at++]) {
      if (char === undefined || char === "\n") return false;
      if (char === "\\") this.at++;
      // A bracket expression may hold the delimiter. One with a collating element is left unread.
      else if (char === "[" && isRegex && !this.bracket()) return false;
    }
    return true;
  }

  private bracket(): boolean {
    this.take(/\^?\]?/y);
    while (this.take(/\[:[a-z]+:\]|\[(?![:.=])|[^[\]\n]+/y) !== undefined);
    return this.take(/\]/y) !== undefined;
  }

  private command(letter: string): boolean {
    if (/[{}=dDgGhHnNpPxzF]/.test(letter)) return true;
    if (/[qQl]/.test(letter)) return this.take(/[ \t]*\d*/y) !== undefined;
    // Seds differ on whether a space or a brace ends a label, so only one that plainly ends is read.
    if (/[:btT]/.test(letter)) return this.take(/[ \t]{0,8}[\w.-]*(?=[ \t}]{0,16}(;|\n|$))/y) !== undefined;
    if (/[aic]/.test(letter)) {
      while (this.take(/[^\\\n]+|\\.?/sy) !== undefined);
    } else if (/[wW]/.test(letter)) this.written.push(this.restOfLine());
    else if (letter === "e") this.executed.push(this.restOfLine());
    else if (/[rR]/.test(letter)) this.included.push(this.restOfLine());
    else if (letter === "#") this.restOfLine();
    else if (letter === "s" || letter === "y") return this.substitution(letter === "s");
    else return false;
    return true;
  }

  private substitution(isRegex: boolean): boolean {
    const delimiter = this.text[this.at++] ?? "";
    if (!this.delimited(delimiter, isRegex) || !this.delimited(delimiter, false)) return false;
    if (this.take(/[gpiImMe\d \t]*/y)?.includes("e")) this.executed.push("");
    return this.at >= this.text.length || /[w;\n}#]/.test(this.text[this.at] ?? "");
  }
}

function readSed({ given, operands }: Options, { name, args, bsd }: Invoked): Reading {
  let suffix = given.get("-i")?.at(-1)?.text ?? "";
  let rest = operands;
  // BSD's -i takes the next word as its suffix.
  const afterFlag = args[args.findIndex((arg) => /^-[nErsuz]*i$/.test(arg.text)) + 1];
  if (bsd && given.get("-i")?.length === 0 && afterFlag) {
    if (!operands.includes(afterFlag)) {
      const opaque = phrase`on macOS, ${name} takes ${afterFlag.text} as the ending of a backup file`;
      return { opaque, rating: { impact: "work", does: phrase`edits files` } };
    }
    suffix = afterFlag.text;
    rest = operands.filter((arg) => arg !== afterFlag);
  }
  const scripts = given.get("-e") ?? rest.slice(0, 1);
  const files = given.has("-i") ? rest.slice(given.has("-e") || given.has("-f") ? 0 : 1) : [];
  const backups = suffix ? files.map((file) => ({ ...file, text: file.text + suffix })) : [];
  const script = new SedScript(scripts.map((arg) => arg.text).join("\n"));
  const understood = !scripts.some((arg) => arg.unknown) && script.read() && !/[*/]/.test(suffix);
  const writes: Write[] = [
    ...[...files, ...backups].map((path) => ({ how: "replace" as const, path })),
    ...script.written.map((path) => ({ how: "open" as const, path: literal(path) })),
  ];
  const code = script.executed.map((text) => ({ text: literal(text) }));
  const paths = [...rest.slice(given.has("-e") ? 0 : 1), ...(given.get("-f") ?? []), ...script.included.map(literal)];
  const edited = listOf(files.map((file) => file.text));
  const rating: Rating =
    files.length > 0
      ? { impact: "work", does: phrase`edits ${edited}`, paths }
      : { impact: "look", does: phrase`prints text`, paths };
  if (code.length > 0) {
    return {
      rating,
      writes,
      code,
      blind: script.executed.includes(""),
      opaque: phrase`the script of ${name} runs commands`,
    };
  }
  return { rating, writes, opaque: understood ? undefined : phrase`sayso cannot tell what this ${name} script does` };
}

export const SED: Program = {
  kind: "strict",
  files: "shows",
  options: `-n|--quiet|--silent -E|-r|--regexp-extended -s|--separate -u|--unbuffered -z|--null-data --debug --sandbox
    --follow-symlinks --posix! -e|--expression= -f|--file=! -i|--in-place=? -l|--line-length=!`,
  abbreviates: true,
  refine: readSed,
};
