// The ledger of release f0d9594, after the migration that adds sessions and drafts.
import { expect } from "vitest";
import { Room } from "../adapters/chat/room.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { test } from "../support/fixtures.js";
import { openFixture } from "./open.js";

test("its pending requests and new reports are listed by status, across a restart", async ({ box, onTestFinished }) => {
  const rig = await startTelegram({ ackMs: 60_000 });
  onTestFinished(() => rig.close());
  const { ids } = openFixture("f0d9594", box, rig);
  await box.serve();
  const report = { cwd: box.project, session: "new", event: "finished", text: "All green" };
  expect((await box.call("agent", "POST", "/v1/sessions", report)).status).toBe(200);
  await box.daemon.kill();
  await box.serve();
  const room = new Room(box, rig, rig.dmOf(rig.users.alice));
  await room.reaches("connected");
  expect(await room.type("/approve status")).toMatch(new RegExp(`waiting.*${ids.open}.*finished.*All green`, "s"));
});
