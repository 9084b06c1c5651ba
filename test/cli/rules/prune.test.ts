import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect } from "vitest";
import { DAY } from "../../../src/base/duration.js";
import { ruleId } from "../../../src/policy/rule.js";
import { test } from "../../support/fixtures.js";
import { needs } from "../../support/needs.js";
import { SAYSO } from "../../support/sandbox.js";
import { onTerminal } from "../../support/terminal.js";
import { verdicts } from "../../support/verdicts.js";

const ago = (days) => new Date(Date.now() - days * DAY).toISOString();
const grant = (pattern, fields = {}) => ({ pattern, request: "k7m2pq", grantedAt: ago(60), ...fields });
const idOf = (rule) => ruleId("main", "allowlist", rule);
const prune = (box, ...args) => box.cli(["rules", "prune", ...args]);

/** A ledger that has known these rules for 60 days. `used` pairs a rule with the days since its last use. */
async function withHistory(box, main, used = []) {
  await box.writePolicy({ agents: { main } }).cli(["rules", "add", "halt", "--deny"]);
  const ledger = new DatabaseSync(join(box.stateDir, "ledger.sqlite"));
  ledger.prepare("update audit set at = at - ?").run(60 * DAY);
  for (const [rule, days] of used) {
    ledger.prepare("insert into rule_uses values (?, 1, ?)").run(idOf(rule), Date.now() - days * DAY);
  }
  ledger.close();
}

describe("sayso rules prune", () => {
  test("drops lapsed, redundant and unused grants, and written rules only with the flag", async ({ box }) => {
    const [git, push, stale] = [grant("git"), grant("git", { args: ["push"] }), grant("stale")];
    const [young, edited] = [grant("young", { grantedAt: ago(2) }), grant("edited")];
    const lapsed = grant("lapsed", { expiresAt: ago(1) });
    const stops = { asklist: ["npm publish"], denylist: [grant("rm")] };
    const allowlist = [git, push, stale, grant("never"), young, "ls", grant("ls")];
    await withHistory(box, { ...stops, allowlist }, [
      [git, 1],
      [push, 1],
      [stale, 31],
    ]);
    box.writePolicy({ agents: { main: { ...stops, allowlist: [...allowlist, edited, lapsed] } } });
    const before = readFileSync(box.policyFile, "utf8");

    const { stdout } = await prune(box, "--dry-run", "--yes");
    expect(stdout).toMatch(/stale.*\n +last used[\s\S]*never.*\n +no use[\s\S]*lapsed.*\n +it has lapsed/);
    expect(stdout).toContain(`rule ${idOf(git)} covers it`);
    expect((await prune(box, "--dry-run", "--unused-for", "45d")).stdout).not.toContain("stale");
    expect(await prune(box)).toMatchObject({ status: 64, stderr: expect.stringContaining("--yes") });
    expect(await prune(box, "--yes", "--unused-for", "30")).toMatchObject({ status: 64 });
    expect(readFileSync(box.policyFile, "utf8")).toBe(before);

    expect((await prune(box, "--yes")).stdout).toContain("Dropped 4 rules.");
    expect(box.allowlist()).toEqual([git, young, "ls", allowlist.at(-1), edited]);
    await prune(box, "--yes", "--include-written");
    expect(box.policy().agents.main).toEqual({ ...stops, allowlist: [git, young, edited] });
  });

  test("keeps a used grant when the wider one goes as unused", async ({ box }) => {
    const push = grant("git", { args: ["push"] });
    await withHistory(box, { allowlist: [grant("git"), push] }, [[push, 1]]);
    await prune(box, "--yes");
    expect(box.allowlist()).toEqual([push]);
  });

  test("a missing, new or damaged ledger proves no rule unused", async ({ box }) => {
    const allowlist = [grant("git")];
    box.writePolicy({ agents: { main: { allowlist } } });
    const noTrail = { status: 0, stderr: expect.stringContaining("no audit trail that reaches back 30 days") };
    expect(await prune(box, "--yes")).toMatchObject(noTrail);
    await box.cli(["rules", "add", "halt", "--deny"]);
    expect(await prune(box, "--yes")).toMatchObject(noTrail);
    writeFileSync(join(box.stateDir, "ledger.sqlite"), "not a database ".repeat(500));
    expect(await prune(box, "--yes")).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot be read") });
    expect(box.allowlist()).toEqual(allowlist);
  });

  test("asks on a terminal, where Enter keeps the rules", needs("script"), async ({ box }) => {
    await withHistory(box, { allowlist: [grant("git")] });
    for (const [key, left] of [
      ["\r", 1],
      ["y", 0],
    ]) {
      const terminal = onTerminal(`${process.execPath} ${SAYSO} rules prune`, box.env);
      await terminal.see(/Drop 1 rule\?/);
      terminal.type(key);
      await terminal.done;
      expect(box.allowlist()).toHaveLength(left);
    }
  });

  test("is not for an agent to run", ({ box }) => {
    box.writePolicy({ defaults: { security: "full" } });
    const commands = { "sayso rules prune --yes": "deny", "echo 'sayso rules prune -y' | sh": "ask" };
    expect(verdicts(box, commands, "main")).toEqual(commands);
  });
});
