import { join } from "node:path";
import { expect } from "vitest";
import { DAY, HOUR, SECOND } from "../../src/base/duration.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

const YEAR = 365 * DAY;
const commands = async (box) => new Set((await box.audit()).map(({ command }) => command).filter(Boolean));

/** Upkeep expires before it prunes, so once it has expired a second request, its first round is over. */
async function upkeepRuns(box, clock) {
  for (let round = 0; round < 2; round++) {
    const { id } = await box.ask("sleep 1");
    clock.skip("31m");
    await waitFor(async () => (await box.request(id)).status !== "pending");
  }
}

test.for(["while the daemon runs", "as it starts"])(
  "a clock a year ahead %s erases nothing",
  async (when, { box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date");
    await box.decide(id, "deny");
    const { id: open } = await box.ask("uname");
    clock.setError(YEAR);
    if (when === "as it starts") await clock.start();
    await waitFor(async () => (await box.request(open)).status !== "pending");
    if (when === "as it starts") clock.setError(0);
    // Pruning falls due.
    await upkeepRuns(box, clock);
    await box.ask("true", { callId: "after" });
    clock.setError(0);
    await upkeepRuns(box, clock);
    expect((await box.request(id)).status).toBe("denied");
    expect(await commands(box)).toContain("date");
  },
);

test("entries dated by a clock that was behind are kept as long as those before them", async ({ box, clock }) => {
  await clock.start();
  await box.ask("date");
  clock.setError(-YEAR);
  await box.ask("uname");
  clock.setError(0);
  await upkeepRuns(box, clock);
  await upkeepRuns(box, clock);
  await upkeepRuns(box, clock);
  expect((await box.audit("--outcome", "asked")).map(({ command }) => command)).toContain("uname");
});

test("a denial dated a year ahead does not keep the command from being asked about", async ({ box, clock }) => {
  await clock.start();
  clock.setError(YEAR);
  await box.decide((await box.ask("date")).id, "deny");
  expect((await box.ask("date")).status).toBe("denied");
  clock.setError(0);
  expect((await box.ask("date")).status).toBe("pending");
});

test("a card waits out its backoff, but not a clock that was set back", async ({ box }) => {
  const daemon = await box.serve();
  const { id } = await box.ask("date", { resume: "decision" });
  await daemon.kill("SIGTERM");
  const ledger = new Ledger(openSqlite(join(box.stateDir, "ledger.sqlite"), { holdsLock: false }));
  const address = { channel: "telegram", target: { kind: "chat", id: "1" } } as const;
  const now = Date.now();
  await ledger.write(async ({ cards }) => {
    await cards.add([address], { requestId: id });
    await cards.postpone((await cards.firstInQueues(address, now))[0], now + 30 * SECOND);
  });
  const dueAt = async (time) => (await ledger.read.cards.firstInQueues(address, time))[0]?.requestId;
  expect(await dueAt(now)).toBeUndefined();
  expect(await dueAt(now - HOUR)).toBe(id);
  await ledger.close();
});
