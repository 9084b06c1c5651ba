import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SAYSO } from "../support/sandbox.js";
import { snapshotBox } from "./project.js";

const FULL = { defaults: { security: "full" } };

test("sayso run takes none for a look, and one before and after any other command", async () => {
  const box = snapshotBox("printf 'b\\na\\n' > f");
  await box.writePolicy(FULL).serve();
  await box.cli(["run", "-c", "ls; cat f"]);
  expect(existsSync(join(box.stateDir, "snapshots"))).toBe(false);
  await box.cli(["run", "-c", "sort f > f; exit 3"]);
  box.sh("touch mine");
  expect((await box.cli(["undo"])).stdout).not.toContain("did not see");
  expect([box.read("f"), box.read("mine")]).toEqual(["b\na\n", ""]);

  box.writeConfig({ snapshots: false });
  await box.cli(["run", "-c", "rm f"]);
  expect(box.steps().map(({ label }) => label)).not.toContain("rm f");
  expect(readFileSync(SAYSO, "utf8")).not.toContain("fast-import");
});
