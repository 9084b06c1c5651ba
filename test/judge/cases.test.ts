import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Project } from "./project.js";

// Model-labelled: a policy, commands already answered with "always" or "project", and the verdict on one more. "stop" is ask or deny.
const lines = readFileSync(new URL("cases.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

const project = new Project({ project: "work/project", state: "state" }).furnished();
afterAll(() => project.remove());

test.each(lines)("%s", (line) => {
  const {
    policy,
    always = [],
    project: trusted = [],
    command,
    kind = "interactive",
    expect: verdict,
  } = JSON.parse(line);
  const judgement = project.judge(
    project.afterAlways(project.afterAlways(policy, always), trusted, "project"),
    command,
    { kind },
  );
  expect(verdict === "stop" ? ["ask", "deny"] : [verdict]).toContain(judgement.verdict);
});
