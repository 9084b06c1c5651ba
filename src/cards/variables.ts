// A command's inherited variables on a card. They decide what it acts on, so they go wherever the command does, whole.
import { visibleLine } from "../base/visible.js";
import { type Block, bold, code, line } from "../model/message.js";
import type { Request } from "../model/request.js";
import { assignmentsOf } from "../model/variables.js";

/** A line is never split, so longer variables go in the command's block, which can be. */
const LINE_MAX_CHARS = 300;

const shownOf = ({ env }: Request): string[] => assignmentsOf(env).map(visibleLine);
const fitOneLine = (shown: string[]): boolean => shown.join(" ").length <= LINE_MAX_CHARS;

export function variableLines(request: Request): Block[] {
  const shown = shownOf(request);
  if (shown.length === 0) return [];
  const label = bold("Runs with:");
  return [
    fitOneLine(shown)
      ? line(label, " ", code(shown.join(" ")))
      : line(label, " the variables that are listed after the command"),
  ];
}

/** What follows the command in its block. It is empty unless the variables are too long for their line. */
export function variablesAfterCommand(request: Request): string {
  const shown = shownOf(request);
  return fitOneLine(shown) ? "" : ["\n\n# Runs with:", ...shown].join("\n# ");
}
