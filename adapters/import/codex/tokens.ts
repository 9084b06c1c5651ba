import { lineError, strayCharacter } from "../conversion.js";

export interface StarlarkToken {
  /** The end of a statement is the mark "\n". */
  kind: "string" | "name" | "mark" | "end";
  /** For a string, its value. */
  text: string;
  line: number;
  column: number;
}

const BLANK = /(?:[ \t]|\\\n)+|#[^\n]*/y;
const STRING = /(r?)(?:("""|''')((?:\\.|[^\\])*?)\2|(["'])((?:\\.|[^\\\n])*?)\4)/sy;
const NAME = /[A-Za-z_]\w*/y;
const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|(.))/gs;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b", f: "\f", v: "\v", "\n": "" };

export function tokenize(file: string, written: string): StarlarkToken[] {
  const text = `${written.replace(/\r\n?/g, "\n")}\n`;
  const tokens: StarlarkToken[] = [];
  let [at, line, lineStart, brackets] = [0, 1, 0, 0];
  const find = (expression: RegExp): RegExpExecArray | null => {
    expression.lastIndex = at;
    return expression.exec(text);
  };
  const add = (kind: StarlarkToken["kind"], value: string): void => {
    tokens.push({ kind, text: value, line, column: at - lineStart });
  };
  while (at < text.length) {
    const [blank, string, name] = [find(BLANK), find(STRING), find(NAME)];
    const piece = (blank ?? string ?? name)?.[0] ?? text.charAt(at);
    if (string) add("string", stringValue(string[3] ?? string[5] ?? "", string[1] === "r"));
    else if (name) add("name", piece);
    else if (piece === "\n") {
      const last = tokens.at(-1);
      if (brackets === 0 && last && (last.kind !== "mark" || last.text !== "\n")) add("mark", piece);
    } else if (!blank) {
      const problem = /["']/.test(piece) ? "this text has no closing quote" : strayCharacter(text.slice(at, at + 3));
      if (problem) throw lineError(file, `${line}:${at - lineStart + 1}`, problem);
      brackets += Number("([{".includes(piece)) - Number(")]}".includes(piece));
      add("mark", piece);
    }
    line += piece.split("\n").length - 1;
    if (piece.includes("\n")) lineStart = at + piece.lastIndexOf("\n") + 1;
    at += piece.length;
  }
  return [...tokens, { kind: "end", text: "", line: tokens.at(-1)?.line ?? 1, column: tokens.at(-1)?.column ?? 0 }];
}

function stringValue(body: string, isRaw: boolean): string {
  if (isRaw) return body.replace(/\\(.)/gs, (whole, next) => (/["']/.test(next) ? next : whole));
  return body.replace(ESCAPE, (whole, octal, byte, short, long, other) => {
    if (other !== undefined) return ESCAPED[other] ?? (/["'\\]/.test(other) ? other : whole);
    return String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(byte ?? short ?? long, 16));
  });
}
