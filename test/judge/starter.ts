import { afterAll, expect, test } from "vitest";
import { linesIn } from "../shell/programs/calls.js";
import { type Block, Project } from "./project.js";

export const STARTER: Block = { allowlist: [{ impact: "look" }], asklist: [{ impact: "destroy" }] };

/** A furnished project outside its home, and a function that makes one test of each line. */
export function starterTests() {
  const project = new Project({ project: "work/project", state: "state" }).furnished();
  afterAll(() => project.remove());
  /** In `a ==> b`, "always" is pressed for `a`, and `b` is judged. ⏎ is a newline. */
  const judge = (block: Block, line: string, more = {}) => {
    const [command = "", ...granted] = line.replaceAll("⏎", "\n").split(" ==> ").reverse();
    return project.judge(project.afterAlways(block, granted.reverse()), command, more);
  };
  const each = (verdict: string, block: Block, lines: string) =>
    test.each(linesIn(lines))(`${verdict}: %s`, (line) => expect(judge(block, line).verdict).toBe(verdict));
  return { project, judge, each, trusted: project.afterAlways(STARTER, ["npm test"], "project") };
}
