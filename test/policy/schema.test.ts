import { expect, test } from "vitest";
import { z } from "zod";
import { ruleId, toRule } from "../../src/policy/rule.js";
import { policySchema } from "../../src/policy/schema.js";

const problems = (document: unknown) => policySchema.safeParse(document).error?.issues.map((issue) => issue.message);

test("OpenClaw's other keys are accepted", () => {
  const entry = {
    id: "x",
    pattern: "=command:ab",
    argPattern: "sha256:argv:(",
    source: "allow-always",
    lastUsedAt: null,
  };
  const main = { autoAllowSkills: true, mcpTools: [], allowlist: [entry, "**", "* *"] };
  expect(problems({ version: 1, socket: { path: "/x", token: "" }, defaults: {}, agents: { main } })).toBeUndefined();
});

test.each([
  [{ reason: "x" }, "needs one of"],
  [{ pattern: "ls", writes: "/x" }, "cannot share a rule"],
  [{ writes: "/x", args: ["a"] }, "args needs pattern"],
  [{ pattern: "ls", cwd: "/x" }, "cwd goes only with command"],
  [{ writes: "/x", within: "/x" }, "within needs pattern"],
  [{ pattern: "ls", within: "src" }, "must start with"],
  [{ pattern: "ls", argPattern: "(?=a)" }, "RE2"],
  [{ command: "ls -l" }, "SHA-256"],
  [{ writes: "src/**" }, "must start with"],
  [{ trust: true }, "needs a session"],
  ["echo 'a", "quote is not closed"],
  [" ", "must name a program"],
])("the rule %j is refused", (entry, message) => {
  expect(problems({ agents: { main: { allowlist: [entry] } } })).toEqual([expect.stringContaining(message)]);
});

test.each([
  { main: { denylist: [{ pattern: "git ", args: ["push"] }] } },
  { main: { asklist: [{ pattern: "git", args: ["\u00a0push"] }] } },
  { "main ": { denylist: ["git"] } },
])("a stray space that would disarm %j is refused", (agents) => {
  expect(problems({ agents })).toEqual([expect.stringContaining("at one end")]);
});

test("a deny rule cannot be kept to a directory", () => {
  const agents = { main: { denylist: [{ pattern: "ls", within: "/x" }] } };
  expect(problems({ agents })).toEqual([expect.stringContaining("belongs in an allowlist")]);
});

test("an agent cannot be called __proto__", () => {
  expect(problems(JSON.parse('{"agents": {"__proto__": {}}}'))).toEqual([expect.stringContaining("__proto__")]);
});

test("the schema converts to JSON Schema", () => {
  for (const io of ["input", "output"] as const)
    expect(JSON.stringify(z.toJSONSchema(policySchema, { io }))).toContain("argPattern");
});

test.each([
  ["ls", "allowlist", { pattern: "ls" }],
  ["ls *", "allowlist", { pattern: "ls" }],
  ["npm test", "allowlist", { pattern: "npm", args: ["test"], exact: true }],
  ["npm test", "denylist", { pattern: "npm", args: ["test"] }],
  [`git commit -m "a b" *`, "allowlist", { pattern: "git", args: ["commit", "-m", "a b"] }],
  ["echo '*'", "allowlist", { pattern: "echo", args: ["*"], exact: true }],
  [{ pattern: "git push" }, "denylist", { pattern: "git", args: ["push"] }],
] as const)("%j in an %s is %j", (entry, list, rule) => expect(toRule(entry, list)).toEqual(rule));

test("an id follows what a rule matches, not who granted it", () => {
  const id = ruleId("main", "allowlist", "git push *");
  const rule = { pattern: "git", args: ["push"] };
  expect(id).toMatch(/^[2-9a-hjkmnp-z]{8}$/);
  expect(ruleId("main", "allowlist", { ...rule, grantedBy: "someone", request: "k7m2pq" })).toBe(id);
  const others = [
    ruleId("other", "allowlist", rule),
    ruleId("main", "denylist", rule),
    ruleId("main", "allowlist", { ...rule, exact: true }),
    ruleId("main", "allowlist", { ...rule, session: "s" }),
    ruleId("main", "allowlist", { ...rule, expiresAt: "2030-01-01T00:00:00Z" }),
  ];
  expect(new Set([id, ...others]).size).toBe(6);
});
