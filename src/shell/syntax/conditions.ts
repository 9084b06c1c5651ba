// `test`, `[` and `[[` have no effects, but a few of their operators evaluate a word as arithmetic, which can run code.
import type { TestExpression, Word } from "unbash";
import { type Arg, isNumber, mayBeOption } from "../arg.js";

const UNARY = /^-[a-hknprsuwxzGLNOS]$/;
const COMPARES_TEXT = /^(==?|!=|=~|<|>|-nt|-ot|-ef)$/;
const COMPARES_NUMBERS = /^-(eq|ne|lt|le|gt|ge)$/;

const isOperator = (arg: Arg | undefined, pattern: RegExp): boolean => !!arg && !arg.unknown && pattern.test(arg.text);

const withoutBracket = (args: Arg[]): Arg[] => (args.at(-1)?.text === "]" ? args.slice(0, -1) : args);

/** Whether a `test` has so few words that their places say which is the operator, and it is one of these or unary. */
function isPlainTest(args: Arg[], comparisons: RegExp[]): boolean {
  const words = isOperator(args[0], /^!$/) ? args.slice(1) : args;
  if (words.some((arg) => arg.unknown?.many)) return false;
  if (words.length === 2) return isOperator(words[0], UNARY);
  if (words.length === 3) return comparisons.some((pattern) => isOperator(words[1], pattern));
  return args.length === 1;
}

/** Whether a `test` cannot fail with an error, which would repeat one of its words. */
export function isSilentTest(all: Arg[]): boolean {
  return isPlainTest(withoutBracket(all), [COMPARES_TEXT]);
}

/** The argument with which `test` could run code, if there is one. */
export function hazardOfTest(all: Arg[]): Arg | undefined {
  const args = withoutBracket(all);
  if (isPlainTest(args, [COMPARES_TEXT, COMPARES_NUMBERS])) return undefined;
  return args.find((arg) =>
    arg.unknown
      ? mayBeOption(arg)
      : /^-[vRt]$/.test(arg.text) && !(arg.text === "-t" && args.length === 2 && isNumber(args[1] ?? arg)),
  );
}

/** Whether a `[[ ]]` only compares. `read` is called for each of its words. */
export function onlyCompares(root: TestExpression, read: (word: Word) => Arg): boolean {
  let plain = true;
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.type === "TestLogical") pending.push(...node.operands);
    else if (node.type === "TestNot") pending.push(node.operand);
    else if (node.type === "TestGroup") pending.push(node.expression);
    else if (node.type === "TestUnary") {
      read(node.operand);
      plain &&= UNARY.test(node.operator);
    } else {
      const sides = [read(node.left), read(node.right)];
      plain &&= COMPARES_TEXT.test(node.operator) || (COMPARES_NUMBERS.test(node.operator) && sides.every(isNumber));
    }
  }
  return plain;
}
