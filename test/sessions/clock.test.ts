import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { DAY, HOUR } from "../../src/base/duration.js";
import { preload } from "../adapters/chat/clock.js";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const FAILS_TWICE = 'echo run >> log; [ "$(wc -l < log)" -ge 3 ]';

describe.concurrent("a failed resume command is tried again", () => {
  test.for([
    ["back", -HOUR],
    ["ahead", 2 * DAY],
  ])("after the clock is set %s", async ([_, offsetMs], { box }) => {
    writeFileSync(join(box.project, "offset"), "0");
    box.writeConfig({ agents: { main: { resume: { command: ["sh", "-c", FAILS_TWICE] } } } });
    await box.serve([], {
      env: { NODE_OPTIONS: preload("shifted-clock"), CLOCK_OFFSET_FILE: join(box.project, "offset") },
    });
    await box.decide((await box.ask("date", { session: "S1", resume: "decision" })).id, "deny");
    await box.daemon.waitForOutput(/could not resume/);
    writeFileSync(join(box.project, "next"), String(offsetMs));
    renameSync(join(box.project, "next"), join(box.project, "offset"));
    const ending = await waitFor(async () => (await box.audit()).find(({ event }) => event === "continuation"));
    expect([ending.outcome, box.read("log")]).toEqual(["delivered", "run\nrun\nrun\n"]);
  });
});
