import { RE2JS } from "re2js";
import { messageOf } from "../base/error.js";
import type { Budget } from "../paths/budget.js";

const MAX_LENGTH = 1000;
const MAX_PROGRAM_SIZE = 5000;

/** Why a regular expression cannot be used, if it cannot. */
export function argPatternProblem(source: string): string | undefined {
  if (source.length > MAX_LENGTH) return `argPattern is over ${MAX_LENGTH} characters`;
  try {
    return RE2JS.compile(source).programSize() > MAX_PROGRAM_SIZE ? "argPattern repeats too much" : undefined;
  } catch (error) {
    return `argPattern is not an RE2 expression, which has no lookaround or backreferences (${messageOf(error)})`;
  }
}

export class ArgPattern {
  private compiled?: RE2JS;

  constructor(private readonly source: string) {}

  test(args: readonly { text: string }[], budget: Budget): boolean {
    this.compiled ??= RE2JS.compile(this.source);
    // As in OpenClaw, an expression that holds a NUL sees the arguments joined by NUL.
    const joined = args.map((arg) => arg.text).join(this.source.includes("\0") ? "\0" : " ");
    budget.spend(1 + (joined.length * this.compiled.programSize()) / 32);
    return this.compiled.matcher(joined).find();
  }
}
