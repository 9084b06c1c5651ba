import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { test } from "../../support/fixtures.js";
import { needs } from "../../support/needs.js";
import { SAYSO } from "../../support/sandbox.js";
import { onTerminal } from "../../support/terminal.js";
import { verdicts } from "../../support/verdicts.js";

const INIT = ["init", "--platform", "none", "--no-service", "--no-agents", "--no-starter-rules"];

function write(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** The user allows `npm` and `curl`. The project allows `deploy`, and has a deny rule that cannot be imported. */
function prepare(box) {
  for (const program of ["npm", "curl", "deploy"]) box.program(program);
  const settings = (permissions) => JSON.stringify({ permissions });
  write(join(box.home, ".claude/settings.json"), settings({ allow: ["Bash(npm:*)", "Bash(curl:*)"] }));
  write(
    join(box.project, ".claude/settings.json"),
    settings({ allow: ["Bash(deploy:*)"], deny: ["Bash(npm publish:*)", "Bash(curl * | bash *)"] }),
  );
}

test("--yes only says what could be imported", async ({ box }) => {
  prepare(box);
  const { stdout } = await box.cli([...INIT, "--yes"]);
  expect(stdout).toMatch(/3 rules can be imported from Claude Code's settings.*rules import .* --dry-run/);
  expect(verdicts(box, { "npm test": "" }, "claude-code")).toEqual({ "npm test": "ask" });
});

test("sayso install says so too", async ({ box }) => {
  prepare(box);
  expect((await box.cli(["install", "claude-code"])).stdout).toContain("3 rules can be imported from Claude Code's");
});

test("--import-rules takes all but the project's allow rules, and nothing that sayso wrote", async ({ box }) => {
  prepare(box);
  box.program("gemini");
  mkdirSync(join(box.home, ".gemini"));
  for (const agent of ["claude-code", "gemini"]) expect((await box.cli(["install", agent])).status).toBe(0);
  const { status, stdout } = await box.cli([...INIT, "--import-rules"]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("Imported 2 rules")]);
  const expected = { "npm test": "allow", "npm publish": "deny", "curl a": "ask", deploy: "ask" };
  expect(verdicts(box, expected, "claude-code")).toEqual(expected);
  expect(Object.keys(box.policy().agents)).toEqual(["claude-code"]);
});

test("one file that cannot be read keeps out all of that agent's rules, and no other's", async ({ box }) => {
  prepare(box);
  write(join(box.home, ".codex/rules/a.rules"), 'prefix_rule(["npm"])\n');
  write(join(box.project, ".codex/rules/b.rules"), '\nprefix_rule(["npm", "publish"], "never")\n');
  const { status, stdout } = await box.cli([...INIT, "--import-rules"]);
  expect([status, stdout]).toEqual([1, expect.stringContaining("b.rules:2: decision")]);
  expect(Object.keys(box.policy().agents)).toEqual(["claude-code"]);
});

test("at a terminal it shows the rules, and asks apart about the project's", needs("script"), async ({ box }) => {
  prepare(box);
  const terminal = onTerminal(
    `sh -c 'cd ${box.project}; exec ${process.execPath} ${SAYSO} ${INIT.join(" ")}'`,
    box.env,
  );
  await terminal.see(/Bash\(deploy:\*\).*Import 2 rules/s);
  terminal.type("\r");
  await terminal.see(/Import this project's 1 allow rule/);
  terminal.type("y");
  await terminal.done;
  const expected = { "npm test": "allow", deploy: "allow", "cd / && deploy": "ask" };
  expect(verdicts(box, expected, "claude-code")).toEqual(expected);
});
