import { join } from "node:path";
import { pino } from "pino";
import { expect } from "vitest";
import { channelsSchema } from "../../adapters/chat/platforms.js";
import { LiveConfig } from "../../src/config/live-config.js";
import { test } from "../support/fixtures.js";

test("only a key that is read at the start waits for a restart", ({ box }) => {
  const locations = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") };
  const live = new LiveConfig(locations, channelsSchema, {}, pino({ level: "silent" }));
  box.writeConfig({ replies: true, snapshots: false, web: true });
  expect(live.health()).toEqual({ ok: true, needsRestart: ["web"] });
});
