import { expect, test } from "vitest";
import { localHost } from "../../../src/base/local-host.js";
import { planImport } from "../../../src/cli/rules/import-plan.js";
import { Budget } from "../../../src/paths/budget.js";
import { Disk } from "../../../src/paths/disk.js";
import { parsePolicy } from "../../../src/store/store.js";

function outcome(rule, omitted = []) {
  const rules = [{ agent: "main", list: "allowlist", source: "entry", rule }];
  const disk = new Disk(localHost, new Budget(Number.POSITIVE_INFINITY));
  const plan = planImport({ rules, omitted, settings: [], notes: [] }, parsePolicy("p", "{}").policy, disk, Date.now());
  return plan.rules.length > 0 ? `kept: ${plan.rules[0].note ?? "no note"}` : `omitted: ${plan.omitted.at(-1).why}`;
}

test.for([
  [{ impact: "destroy" }, /^omitted: it allows everything/],
  [{ impact: "outward" }, /^omitted: it allows everything/],
  [{ pattern: "deploy", env: { DB_PASSWORD: "hunter2" } }, /^omitted: .*secret/],
  [{ pattern: "python3", impact: "look" }, /^kept: no note/],
  [{ impact: "work", within: import.meta.dirname }, /^kept: .*any code/],
  [{ impact: "work", within: "/gone/site" }, /^kept: there is no \/gone\/site/],
])("an import's plan for %j", ([rule, expected]) => {
  expect(outcome(rule)).toMatch(expected);
});

test("a rule for an impact is not imported without a deny rule that limited it", () => {
  const lost = {
    agent: "main",
    list: "denylist",
    source: "cat secrets",
    why: "unreadable",
    reach: [{ kind: "command", text: "cat secrets" }],
  };
  expect(outcome({ impact: "look" }, [lost])).toContain("limited by cat secrets");
});
