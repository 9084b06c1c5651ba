import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pino } from "pino";
import { expect } from "vitest";
import { withLedger } from "../../src/cli/storage/local-ledger.js";
import { AuditBuffer } from "../../src/ledger/audit-buffer.js";
import { test } from "../approvals/clocked.js";
import { range } from "../support/range.js";
import { waitFor } from "../support/wait.js";

/** Judging it takes a good part of a verdict's budget. */
const costly = (n) =>
  range(700)
    .map((index) => `touch d${n}/${index}/a`)
    .join(";");

/** Opens connections first. Node accepts one per turn of its event loop, so new ones would not arrive as a burst. */
async function connectedAsker(box, connections) {
  const options = { agent: new Agent({ keepAlive: true }), socketPath: join(box.stateDir, "agent.sock") };
  const ask = (command) =>
    new Promise((resolve, reject) => {
      request({ ...options, method: "POST", path: "/v1/requests" }, (response) => resolve(json(response)))
        .on("error", reject)
        .end(JSON.stringify({ command, cwd: box.project }));
    });
  await Promise.all(range(connections).map(() => ask("true")));
  return ask;
}

// These look at the order of answers, not at how long they take. The daemon is in this process, so that it cannot run
// ahead while a busy machine keeps the test waiting.
test("others are answered while a policy edit has costly requests judged again", async ({ box, clock }) => {
  box.writePolicy({ agents: { other: { allowlist: ["date"] } } });
  await clock.start();
  const ids = [];
  for (const n of range(25)) ids.push((await box.ask(costly(n))).id);
  box.writePolicy({ agents: { main: { security: "full" }, other: { allowlist: ["date"] } } });
  await waitFor(async () => (await box.request(ids[0])).status === "allowed");
  expect((await box.ask("date", { agent: "other" })).status).toBe("allowed");
  expect((await box.ask("uname", { agent: "other" })).status).toBe("pending");
  expect((await box.request(ids.at(-1))).status).toBe("pending");
  await waitFor(async () => (await box.request(ids.at(-1))).status === "allowed");
});

test.for(["allowed", "pending"])(
  "others are answered during a burst of costly posts that end as %s",
  async (status, { box, clock }) => {
    const main = status === "allowed" ? { security: "full" } : {};
    box.writePolicy({ agents: { main, other: { allowlist: ["date"] } } });
    await clock.start();
    const ask = await connectedAsker(box, 25);
    const answers = [];
    const burst = range(25).map(async (n) => answers.push((await ask(costly(n))).status));
    await Promise.race(burst);
    expect((await box.ask("date", { agent: "other" })).status).toBe("allowed");
    expect(answers.length).toBeLessThan(20);
    await Promise.all(burst);
    expect(answers).toEqual(Array(25).fill(status));
  },
);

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
