import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { whyMiswritten } from "../../../src/policy/miswritten.js";
import { test } from "../../support/fixtures.js";
import { verdicts } from "../../support/verdicts.js";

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
    [[], /give a rule/],
    [["--impact", "harmless"], /look, work, outward, destroy/],
    [["", "--impact", "outward"], /not a rule/],
    [["--target", "prod"], /target needs/],
    [["--deny", "--target", "a", "--target", "b"], /one --target/],
    [["curl", "--target", TOKEN], /--target seems to hold a secret/],
    [["deploy", "--requires", TOKEN], /--requires seems to hold a secret/],
    [["deploy", "--within", TOKEN], /--within seems to hold a secret/],
    [["deploy", "--env", "DB_PASSWORD=hunter2"], /--env seems to hold a secret/],
    [["deploy", "--env", "STAGE"], /NAME=value/],
    [["deploy", "--env", "CI=1"], /CI is harmless/],
    [["deploy", "--deny", "--within", "."], /within belongs in an allowlist/],
    [["--writes", "out/*", "--impact", "work"], /cannot share a rule/],
    [["--project", "~"], /cannot be trusted/],
    [["--project", "/"], /cannot be trusted/],
    [["--impact", "work", "--within", "~"], /cannot be trusted/],
    [["--project", "nowhere"], /no directory/],
    [["--project", "--deny"], /cannot be used with/],
    [["npm test", "--project"], /--within/],
    [["--reads", "~/docs/*/"], /never match: .*slash/],
    [["--host", "https://example.com/a"], /host alone/],
    [["--tool"], /--tool needs a glob/],
    [["--tool", TOKEN], /secret/],
    [["--reads", "--host", "a"], /cannot be used with/],
  ])("refuses %j, and saves nothing", async ([args, message], { box }) => {
    const { status, stderr } = await add(box, ...args);
    expect([status, stderr, existsSync(box.policyFile)]).toEqual([64, expect.stringMatching(message), false]);
    expect(stderr).not.toContain(TOKEN);
  });

  test("limits a rule by impact, target, variables, a required word and a directory", async ({ box }) => {
    box.program("git").program("mailer").program("kubectl");
    await add(box, "git push *", "--impact", "outward", "--target", "origin");
    await add(box, "mailer", "--env", "STAGE=a=b", "--env", "ZONE=", "--requires", "--dry-run", "--within", ".");
    await add(box, "--impact", "look");
    await add(box, "--target", "prod", "--deny");
    const expected = {
      "git push origin topic": "allow",
      "git push upstream topic": "ask",
      "git push -f origin topic": "ask",
      "STAGE=a=b ZONE= mailer --dry-run": "allow",
      "STAGE=a=b ZONE= mailer": "ask",
      "STAGE=a=b mailer --dry-run": "ask",
      "cd .. && STAGE=a=b ZONE= mailer --dry-run": "ask",
      "kubectl get pods": "allow",
      "kubectl --context prod get pods": "deny",
    };
    expect(verdicts(box, expected, "main")).toEqual(expected);
    expect((await add(box, "git push", "--target", "origin")).stderr).toContain("end it in *");
    expect((await add(box, "--deny", "--target", "https://example.com")).stderr).toContain("its host alone");
    expect((await add(box, "--impact", "outward")).stderr).toContain("allows everything");
  });

  test("--reads, --host and --tool each make a rule of that field", async ({ box }) => {
    await add(box, "--reads", "../docs/**");
    await add(box, "--host", "*.Example.com");
    await add(box, "--tool", "*");
    const rules = [{ reads: join(box.root, "docs/**") }, { host: "*.example.com" }, { tool: "*" }];
    expect(box.allowlist()).toMatchObject(rules);
  });

  test("--project trusts the work tree around a directory, else the directory", async ({ box }) => {
    const [inner, plain] = [join(box.project, "src"), join(box.home, "notes")];
    for (const directory of [inner, plain, join(box.project, ".git")]) mkdirSync(directory);
    const { stdout } = await box.cli(["rules", "add", "--project"], { cwd: inner });
    expect(stdout).toMatch(/can do all that you can.*\nTo take it back: sayso rules remove \w+/);
    await add(box, "--project", "~/notes");
    expect(box.allowlist()).toMatchObject([box.project, plain].map((within) => ({ impact: "work", within })));
  });

  test("`approve ID project` makes the same rule as --project", async ({ box }) => {
    await box.program("npm").serve();
    const { id } = await box.ask("npm test");
    expect((await box.cli(["approve", id, "project"])).stdout).toContain("allow-project");
    expect((await add(box, "--project")).stdout).toContain("Already there");
    expect((await box.cli(["approve", "--help"])).stdout).toContain("always | project");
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
