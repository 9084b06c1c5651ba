import { join } from "node:path";
import { expect } from "vitest";
import { Ledger } from "../../src/ledger/ledger.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { range } from "../support/range.js";
import { test } from "./clocked.js";

test.for(["first", "new"])(
  "a request takes 1,000 callIds, and the %s one still collects",
  async (callId, { box, clock }) => {
    await clock.start();
    const { id } = await box.ask("uname", { callId: "first" });
    const ledger = new Ledger(openSqlite(join(box.stateDir, "ledger.sqlite"), { holdsLock: false }));
    await ledger.write(async ({ calls }) => {
      for (const n of range(998)) await calls.save(`earlier ${n}`, { requestId: id });
    });
    expect((await box.ask("uname", { callId: "last" })).status).toBe("pending");
    expect(await box.ask("uname", { callId: "over" })).toMatchObject({
      error: { code: "conflict", message: expect.stringContaining("limit of 1,000 callIds") },
    });
    expect(await ledger.read.calls.names()).toHaveLength(1000);
    await ledger.close();
    expect((await box.ask("uname", { callId: "first" })).status).toBe("pending");
    expect((await box.ask("hostname", { callId: "other" })).status).toBe("pending");

    await box.decide(id, "allow-once");
    for (const _ of ["collected", "replayed"]) expect((await box.ask("uname", { callId })).status).toBe("allowed");
  },
);
