import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { starterRules } from "../../../src/cli/init/starter-rules.js";
import { needs } from "../../support/needs.js";
import { SAYSO } from "../../support/sandbox.js";
import { onTerminal } from "../../support/terminal.js";
import { verdicts } from "../../support/verdicts.js";
import { readText, test } from "../fixtures.js";

/** As `sayso init --starter-rules` of release f0d9594 wrote it. */
const RELEASED = readFileSync(new URL("released-starter-policy.json.txt", import.meta.url), "utf8");
const INIT = ["init", "--platform", "none", "--no-service", "--no-agents"];
const LOOK = { impact: "look", grantedBy: "sayso init" };

test("the flag replaces the released starter rules, and all that asked still asks", async ({ box }) => {
  box.writePolicy(RELEASED).program("git").program("cat");
  const commands = { "cat notes": "allow", "git branch -a": "allow", "cat ~/.ssh/id_ed25519": "ask" };
  expect(verdicts(box, commands, "main")["cat ~/.ssh/id_ed25519"]).toBe("allow");
  expect((await box.cli([...INIT, "--starter-rules"])).stdout).toContain("Added 2 starter rules, and removed 33");
  expect(box.allowlist("*")).toEqual([LOOK]);
  expect(box.policy().agents["*"].asklist).toHaveLength(starterRules().length - 1);
  expect(verdicts(box, commands, "main")).toEqual(commands);

  await box.cli(["rules", "add", "git"]);
  const pushes = ["--force", "-f", "--force-with-lease", "--mirror", "origin +main"].map((rest) => `git push ${rest}`);
  const asking = Object.fromEntries([...pushes, "git reset --hard"].map((command) => [command, "ask"]));
  expect(verdicts(box, asking, "main")).toEqual(asking);
  expect((await box.cli([...INIT, "--starter-rules"])).stdout).not.toContain("starter rule");
});

test("rules that a person wrote, edited or moved stay", async ({ box }) => {
  const policy = JSON.parse(RELEASED);
  const { allowlist } = policy.agents["*"];
  const named = (name) => allowlist.find(({ pattern }) => pattern === name);
  named("cat").within = "~/notes";
  named("jq").reason = "mine";
  delete named("rg").grantedBy;
  allowlist.push("sed");
  policy.agents.codex = { allowlist: [named("ls")] };
  await box.writePolicy(policy).cli([...INIT, "--starter-rules"]);
  expect(box.allowlist("*")).toEqual([...["cat", "rg", "sed", "jq"].map(named), "sed", LOOK]);
  expect(box.allowlist("codex")).toEqual([named("ls")]);
});

test("--yes only mentions the change, and a person at a terminal can take it", needs("script"), async ({ box }) => {
  box.writePolicy(RELEASED);
  expect((await box.cli([...INIT, "--yes"])).stdout).toContain("sayso init --starter-rules");
  expect(readText(box.policyFile)).toBe(RELEASED);

  const command = [process.execPath, SAYSO, ...INIT].join(" ");
  const init = onTerminal(command, { ...box.env, PATH: `${box.bin}:/usr/bin:/bin` });
  await init.see(/only looks[\s\S]*33 earlier starter rules[\s\S]*Replace them/);
  init.type("\r");
  await init.done;
  expect(box.allowlist("*")).toEqual([LOOK]);
});
