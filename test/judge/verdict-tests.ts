import { expect, test } from "vitest";
import { linesIn } from "../shell/programs/calls.js";
import type { Block, Project } from "./project.js";

/** Gives a function that makes one test of each line of commands, with ⏎ for a newline. */
export function verdictTests(project: Project) {
  return (verdict: string, block: Block, lines: string) =>
    test.each(linesIn(lines))(`${verdict}: %s`, (command) => {
      expect(project.judge(block, command.replaceAll("⏎", "\n")).verdict).toBe(verdict);
    });
}
