import { phrase } from "../../model/phrase.js";
import { knownPart, literal } from "../arg.js";
import { readOptions } from "../rating/options.js";
import type { Invoked, Program } from "../rating/program.js";
import { merge, type Rating, type Reading } from "../rating/reading.js";

/**
 * Whether a `>` or `|` follows `print` in the same statement, outside strings and parentheses. A slash may start a
 * regular expression that hides a quote or a bracket, so after one that is not plainly read, any such sign counts.
 */
function redirects(program: string): boolean {
  const token =
    /"(?:[^"\\\n]|\\.)*"|(?<=(?:^|[(,~!{};&|\n]) {0,8})\/(?:[^/\\\n[]|\\.|\[[^/\]\n[]+\]){0,200}\/|\|\||>=|\w+|./gs;
  let printing = false;
  let depth = 0;
  for (const { 0: text, index } of program.matchAll(token)) {
    if (text === "/" || text === '"' || text === "#") {
      const from = printing ? index : program.indexOf("print", index);
      return from >= 0 && /[>|]/.test(program.slice(from).replace(/\|\||>=/g, ""));
    }
    if (/^\d*printf?$/.test(text) || (/^\d/.test(text) && text.includes("print"))) [printing, depth] = [true, 0];
    else if (text === ";" || text === "}") printing = false;
    else if (text === "(") depth++;
    else if (text === ")") depth--;
    else if (text === "|" || (text === ">" && printing && depth <= 0)) return true;
  }
  return false;
}

function readAwk({ name, args }: Invoked): Reading {
  const { given, operands, reading } = readOptions(name, args, "-F= -v= -f=!", { leading: true });
  const runs: Rating = { impact: "work", does: phrase`runs an awk program` };
  const [script] = given.get("-f") ?? [];
  if (script) return { ...reading, rating: runs, script, words: operands };
  const [program = literal(""), ...files] = operands;
  const paths = files.filter((arg) => !/^\w+=/.test(knownPart(arg)));
  const secrets: Rating | undefined = program.text.includes("ENVIRON")
    ? { impact: "outward", does: phrase`prints variables, which may hold secrets` }
    : undefined;
  const odd = files.some((arg) => arg.text.startsWith("/inet"));
  const reachesOut = /system|getline|@\s*\w|\\\n|ARGV|SYMTAB/.test(program.text) || redirects(program.text);
  if (!odd && !program.unknown && !reachesOut) {
    return { ...reading, rating: secrets ?? { impact: "look", does: phrase`prints text`, paths } };
  }
  const strings = [...program.text.matchAll(/(?:system ?\(|\|) ?"([^"]*)"/g)].map(([, text = ""]) => literal(text));
  const code = strings.map((text) => ({ text, perhaps: true }));
  const blind = /system ?\(/.test(program.text);
  const opaque = phrase`this ${name} program can run commands or write files`;
  return merge(reading, { rating: secrets ?? runs, code, blind, opaque });
}

export const AWK: Program = { kind: "custom", files: "shows", read: readAwk };
