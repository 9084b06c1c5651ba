import { type ParsedScript, parse } from "unbash";
import { type Budget, MAX_NESTING, TooDeep } from "../../paths/budget.js";

const TOKEN = /\\.|'[^']*'|<<-? ?['"\\](\w+)['"]?|\$[({]|[<>]\(|[)}]/gs;
const OPENING = /[$<>]\((?!(?:(?!case)[\w ./|&;$=,*:@%+-]){0,200}\))/g;
/** The parser gives up at this depth. */
const MAX_RESCANS = 256;

/** Finds plain deep nesting at once. The walk finds the rest, and is the judge of what a level is. */
function checkNesting(code: string): void {
  let depth = 0;
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(code); match; match = TOKEN.exec(code)) {
    const [token, delimiter] = match;
    if (delimiter) {
      const end = code.indexOf(`\n${delimiter}`, TOKEN.lastIndex);
      if (end < 0) return;
      TOKEN.lastIndex = end;
    } else if (/^[)}]$/.test(token)) depth = Math.max(0, depth - 1);
    else if (/^[$<>]/.test(token) && ++depth > MAX_NESTING) throw new TooDeep();
  }
}

/** Parses shell code, paying first for the worst that the parser could make of it. */
export function parseWithin(code: string, budget: Budget): ParsedScript {
  budget.spend(2 + code.length / 16);
  if (code.length > 2 * MAX_NESTING) checkNesting(code);
  if (code.length > 4096) {
    // It scans the rest again for each substitution that is not plainly closed, and for each heredoc on a line.
    const openings = code.match(OPENING)?.length ?? 0;
    budget.spend((Math.min(openings, MAX_RESCANS) * code.length) / 40);
    for (const line of code.split("\n")) budget.spend(line.split("<<").length ** 2 / 64);
  }
  try {
    return parse(code);
  } catch (error) {
    // The parser is recursive, so nesting that the check above cannot see overflows the stack.
    throw error instanceof RangeError ? new TooDeep() : error;
  }
}
