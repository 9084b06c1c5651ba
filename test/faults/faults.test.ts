import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { SAYSO } from "../support/sandbox.js";
import { FileStage } from "./file-stage.js";
import { expectCleanRun, seed, timeout } from "./report.js";
import { storeRun } from "./run.js";
import { buildUnfenced, WITHOUT_FILE_FENCE } from "./unfenced.js";

test("nothing is lost, run unasked or left untold under faults", { timeout }, async ({ box }) => {
  await expectCleanRun(new FileStage(box, SAYSO));
});

test("the same checks catch a store without its fence", async ({ box }) => {
  const stage = new FileStage(box, await buildUnfenced(box.root, WITHOUT_FILE_FENCE));
  const { violations } = await storeRun(stage, seed);
  expect(violations).toEqual(["lost grant: rule3", "revocation undone: rule0"]);
});
