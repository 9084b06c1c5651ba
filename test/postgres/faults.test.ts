import { expect } from "vitest";
import { Dice } from "../faults/dice.js";
import { deposingFaults } from "../faults/failover.js";
import { PostgresStage } from "../faults/postgres-stage.js";
import { expectCleanRun, seed, timeout } from "../faults/report.js";
import { onStage } from "../faults/run.js";
import { buildUnfenced, WITHOUT_DAEMON_FENCE } from "../faults/unfenced.js";
import { SAYSO } from "../support/sandbox.js";
import { test } from "./fixtures.js";

test("nothing is lost, run unasked or left untold by two hubs under faults", { timeout }, async ({
  box,
  cluster,
  database,
}) => {
  await expectCleanRun(new PostgresStage(box, SAYSO, cluster, database));
});

test("the same checks catch a hub without its fence", async ({ box, cluster, database }) => {
  const stage = new PostgresStage(box, await buildUnfenced(box.root, WITHOUT_DAEMON_FENCE), cluster, database);
  const { violations } = await onStage(stage, { chats: false }, async (editor) => {
    await deposingFaults(stage, editor)["hub paused past its lease, and a rule revoked"](new Dice(seed));
  });
  expect(violations).toEqual(
    expect.arrayContaining([
      "a deposed hub allowed the revoked rule0 at its socket",
      "a deposed hub allowed the revoked rule0 at its port",
      "a deposed hub opened a request",
    ]),
  );
});
