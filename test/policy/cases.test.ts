import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Project } from "./project.js";

// Model-labelled: a policy, commands already answered with "always", and the verdict on one more.
const lines = readFileSync(new URL("cases.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

const project = new Project();
afterAll(() => project.remove());

test.each(lines)("%s", (line) => {
  const { policy, always = [], command, kind = "interactive", expect: verdict } = JSON.parse(line);
  expect(project.judge(project.afterAlways(policy, always), command, { kind }).verdict).toBe(verdict);
});
