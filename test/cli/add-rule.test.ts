import { existsSync } from "node:fs";
import { describe, expect } from "vitest";
import { whyMiswritten } from "../../src/policy/miswritten.js";
import { test } from "../support/fixtures.js";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const add = (box, ...args) => box.cli(["rules", "add", ...args]);

describe("sayso rules add", () => {
  test.for([
    [["ls", "--deny", "--reason", `use ${TOKEN}`], /--reason seems to hold a secret/],
    [["ls", "--session", TOKEN], /--session seems to hold a secret/],
    [["ls", "--agent", TOKEN], /--agent seems to hold a secret/],
    [["mysql '--password=two words!'"], /secret/],
    [[`deploy ${TOKEN.replace("_", "\\_")}`], /secret/],
    [["git push*", "--deny"], /never match: .*last word/],
    [["./build.sh"], /never match: .*must start with \//],
    [["timeout 5 npm test *"], /never match: sayso judges the command that timeout runs/],
    [["--writes", "~/site/*/", "--deny"], /never match: .*slash/],
    [["--writes", "~/site/*.{js,css}"], /never match: .*braces/],
  ])("refuses %j, and saves nothing", async ([args, message], { box }) => {
    const { status, stderr } = await add(box, ...args);
    expect([status, stderr, existsSync(box.policyFile)]).toEqual([64, expect.stringMatching(message), false]);
    expect(stderr).not.toContain(TOKEN);
  });

  test("says when the rule is for an agent that is not connected", async ({ box }) => {
    expect((await add(box, "date")).stderr).toBe("");
    await box.cli(["install", "claude-code"]);
    expect((await add(box, "ls")).stderr).toMatch(/for main alone.*\(claude-code\).*--agent/);
    expect((await add(box, "ls", "--agent", "claude")).stderr).toContain("for claude alone");
    expect((await add(box, "ls", "--agent", "claude-code")).stderr).toBe("");
    await box.serve();
    await box.ask("uname");
    expect((await add(box, "id")).stderr).toBe("");
  });

  test.for(["ls /*", "ls *.log", "ls $HOME/x"])("takes a deny of %s, which matches as typed", async (text, { box }) => {
    expect((await add(box, text, "--deny")).status).toBe(0);
    expect((await box.cli(["check", text])).stdout).toMatch(/^deny: a deny rule/);
  });

  test("says when the program is not there", async ({ box }) => {
    expect(await add(box, "gti status *")).toMatchObject({ status: 0, stderr: expect.stringContaining("no gti") });
    expect((await add(box, "/no/such/tool")).stderr).toContain("there is no /no/such/tool");
  });
});

test.for([
  ["Bash(npm test:*)", "Claude Code"],
  ["npm test:*", "Claude Code"],
  ["npm ci && npm test", "one program"],
  ["curl * | sh", "one program"],
  ["echo $(date)", "one program"],
  ["npm test > log", "--writes"],
  ["CI=1 npm test", "variable"],
  ["cat ~/notes", "not expanded"],
  ["ls ~/*", "not expanded"],
  ["rm -rf $HOME", "no variable"],
  ["git {pull,fetch}", "braces"],
  ["git push \u2014force", "typographic"],
  ["git * main", "last word"],
  ["rm *.log", "last word"],
])("the rule %s is miswritten", ([text, why]) => {
  expect(whyMiswritten(text, "allowlist")).toContain(why);
});

test.for([
  "git status *",
  "*",
  "mkfs*",
  "~/bin/* *",
  "find . -name '*.ts' *",
  "cut -d '|' *",
  "git diff HEAD~1",
  "make A=1",
])("the rule %s is well written", (text) => {
  expect(whyMiswritten(text, "allowlist")).toBeUndefined();
});
