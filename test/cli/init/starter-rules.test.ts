import { expect } from "vitest";
import { starterRules } from "../../../src/cli/init/starter-rules.js";
import { verdicts } from "../../support/verdicts.js";
import { readText, test } from "../fixtures.js";

const INIT = ["init", "--platform", "none", "--no-service", "--no-agents"];
const LOOK = { impact: "look", grantedBy: "sayso init" };
const OWN_RULES = { agents: { "*": { allowlist: ["sed"] } } };

test("the flag adds them beside a person's own rules, once", async ({ box }) => {
  box.writePolicy(OWN_RULES).program("git").program("cat");
  expect((await box.cli([...INIT, "--starter-rules"])).stdout).toContain(
    `Added ${starterRules().length} starter rules`,
  );
  expect(box.allowlist("*")).toEqual(["sed", LOOK]);
  expect(box.policy().agents["*"].asklist).toHaveLength(starterRules().length - 1);
  const commands = { "cat notes": "allow", "git branch -a": "allow", "cat ~/.ssh/id_ed25519": "ask" };
  expect(verdicts(box, commands, "main")).toEqual(commands);

  await box.cli(["rules", "add", "git"]);
  const pushes = ["--force", "-f", "--force-with-lease", "--mirror", "origin +main"].map((rest) => `git push ${rest}`);
  const asking = Object.fromEntries([...pushes, "git reset --hard"].map((command) => [command, "ask"]));
  expect(verdicts(box, asking, "main")).toEqual(asking);
  expect((await box.cli([...INIT, "--starter-rules"])).stdout).not.toContain("starter rule");
});

test("--yes adds none to a policy that has rules", async ({ box }) => {
  const before = readText(box.writePolicy(OWN_RULES).policyFile);
  expect((await box.cli([...INIT, "--yes"])).status).toBe(0);
  expect(readText(box.policyFile)).toBe(before);
});
