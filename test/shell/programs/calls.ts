import type { Arg } from "../../../src/shell/arg.js";
import { lookUp } from "../../../src/shell/programs/table.js";
import { readProgram } from "../../../src/shell/rating/read-program.js";

/** Words are split at spaces outside single quotes. `$x` is unknown, and `$plain` is a hash or a branch's name. */
export function argsOf(line: string): Arg[] {
  return [...line.matchAll(/(?:'[^']*'|[^\s'])+/g)].map(([word]) => {
    const text = word.replaceAll("'", "");
    const at = text.search(/\$(x|plain)/);
    if (at < 0) return { text };
    return { text, unknown: { prefix: text.slice(0, at), many: false, plain: !text.includes("$x") } };
  });
}

export function read(line: string) {
  const words = argsOf(line);
  const start = words.findIndex((word) => !/^\w+=/.test(word.text));
  const env = new Map(
    words.slice(0, start).map(({ text }) => [text.split("=")[0] ?? "", argsOf(text.replace(/^\w+=/, ""))[0] as Arg]),
  );
  const name = words[start]?.text ?? "";
  return readProgram(lookUp(name), { name, args: words.slice(start + 1), bsd: false, env });
}

/** The lines of a block, without those that are empty. */
export function linesIn(block: string): string[] {
  return block.split("\n").flatMap((line) => line.trim() || []);
}
