import { afterAll, expect, test } from "vitest";
import { ruleId } from "../../src/policy/rule.js";
import { policySchema } from "../../src/policy/schema.js";
import { Project } from "./project.js";

const project = new Project();
afterAll(() => project.remove());

const TWO = { approvals: 2 };
const SRE = { approvals: 1, approvers: ["sre"] };
const BLOCK = {
  security: "full",
  allowlist: ["git", { trust: true, session: "s" }],
  denylist: ["rm -rf"],
  asklist: [
    "git push",
    { pattern: "git", args: ["push"], ...TWO },
    { pattern: "npm", args: ["publish"], ...SRE },
    { writes: "$PROJECT/prod/**", ...SRE },
    { pattern: "git", approvals: 3, machine: "runner" },
    { pattern: "git", approvals: 4, session: "other" },
    { pattern: "git", approvals: 5, expiresAt: "2001-01-01T00:00:00Z" },
  ],
};

test.each([
  ["git status", undefined],
  ["git push origin main", [TWO]],
  ["git push && npm publish", [TWO, SRE]],
  ["git $(cat verb)", [TWO]],
  ['eval "$(cat script)"', [TWO, SRE]],
  ["rm $(cat options); git push", [TWO, SRE]],
  ["cat ~/.sayso/config.json; git push", [TWO]],
])("%s needs %j", (command, quorums) => {
  const judgement = project.judge(BLOCK, command, { session: "s" });
  expect([judgement.verdict, judgement.quorums]).toEqual([quorums ? "ask" : "allow", quorums]);
});

test("a command that is too involved to check needs the votes of every rule", () => {
  const { why, quorums } = project.judge(BLOCK, Array.from({ length: 9000 }, (_, n) => `cd d${n} || rm x`).join(";"));
  expect([why[0].text, quorums]).toEqual([expect.stringContaining("too involved"), [TWO, SRE]]);
});

test.each([{ screen: true }, { prompted: true }])("an action needs them too, with %j", (how) => {
  const action = { type: "write", path: "prod/app.yaml", content: "" };
  expect(project.judge(BLOCK, "", { action, ...how }).quorums).toEqual([SRE]);
});

test("with ask off, nobody is asked", () => {
  expect(project.judge({ ...BLOCK, ask: "off" }, "git push").verdict).toBe("deny");
});

test("the fields change a rule's id, and belong only in an asklist", () => {
  const ids = [{}, TWO, SRE, { notOwner: true }].map((fields) => ruleId("*", "asklist", { pattern: "git", ...fields }));
  expect(new Set(ids).size).toBe(4);
  const { error } = policySchema.safeParse({ agents: { main: { allowlist: [{ pattern: "git", ...TWO }] } } });
  expect(error.issues[0].message).toBe("approvals belongs in an asklist");
});
