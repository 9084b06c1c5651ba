import { pino } from "pino";
import { expect } from "vitest";
import { withLedger } from "../../src/cli/storage/local-ledger.js";
import { AuditBuffer } from "../../src/ledger/audit-buffer.js";
import { test } from "../support/fixtures.js";
import { range } from "../support/range.js";

test("the audit buffer holds a bounded size, says what it lost, and then goes on", async ({ box }) => {
  const logged = [];
  await withLedger(box.writePolicy({}).stateDir, async (ledger) => {
    const buffer = new AuditBuffer(ledger, pino({}, { write: (line) => logged.push(line) }));
    const entry = { at: 1, event: "verdict", outcome: "allowed", command: "a".repeat(100 * 1024) } as const;
    for (const _ of range(1000)) buffer.add(entry);
    await buffer.flush();
    const lost = Number(/lacks (\d+) entries/.exec(logged.join())?.[1]);
    expect(lost).toBeGreaterThan(500);
    buffer.add({ ...entry, at: 2 });
    await buffer.flush();
    expect(await ledger.read.audit.beforeNewest({}, 1000 - lost)).toEqual({ at: 1, seq: 1 });
  });
});

test("the longest command that is taken can start, and one byte more is refused", async ({ box }) => {
  await box.serve();
  const command = (bytes) => "true #".padEnd(bytes, "a");
  expect((await box.cli(["run", "-c", command(128 * 1024 - 1)])).status).toBe(0);
  expect((await box.ask(command(128 * 1024))).error).toEqual({
    code: "too_large",
    message: expect.stringContaining("128 KiB"),
  });
});
