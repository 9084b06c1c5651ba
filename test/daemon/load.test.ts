import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pino } from "pino";
import { expect } from "vitest";
import { withLedger } from "../../src/cli/storage/local-ledger.js";
import { AuditBuffer } from "../../src/ledger/audit-buffer.js";
import { printedLink } from "../adapters/web/served.js";
import { test } from "../support/fixtures.js";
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

// These look at the order of answers, not at how long they take.
test("others are answered while a policy edit has costly requests judged again", async ({ box }) => {
  await box.writePolicy({ agents: { other: { allowlist: ["date"] } } }).serve();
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
  async (status, { box }) => {
    const main = status === "allowed" ? { security: "full" } : {};
    const daemon = await box.writePolicy({ agents: { main, other: { allowlist: ["date"] } } }).serve();
    const ask = await connectedAsker(box, 25);
    const answers = [];
    const burst = range(25).map(async (n) => answers.push((await ask(costly(n))).status));
    await Promise.race(burst);
    expect((await box.ask("date", { agent: "other" })).status).toBe("allowed");
    expect(answers.length).toBeLessThan(20);
    await Promise.all(burst);
    expect([answers, daemon.exited]).toEqual([Array(25).fill(status), false]);
  },
);

test("1,000 pending commands of 100 KiB can be listed in every way with a heap of 256 MB", async ({ box }) => {
  const small = { env: { NODE_OPTIONS: "--max-old-space-size=256" } };
  const daemon = await box.serve(["--web", "0"], small);
  const ids = [];
  for (const n of range(1000)) {
    ids.push((await box.ask(`date ${n} → ${"a".repeat(100 * 1024)}`, { session: `s${n % 50}` })).id);
  }

  const { body } = await box.call("operator", "GET", "/v1/requests?status=pending");
  expect(body.requests.length).toBeLessThan(1000);
  expect([body.requests[0].id, body.next]).toEqual([ids[0], expect.any(String)]);
  const { stdout } = await box.cli(["pending", "--json"], small);
  expect(JSON.parse(stdout).requests.map(({ id }) => id)).toEqual(ids);

  const page = (await box.call("operator", "GET", "/v1/audit?limit=1000")).body;
  const following = (await box.call("operator", "GET", `/v1/audit?limit=1&cursor=${page.next}`)).body;
  expect(following.entries[0].request).toBe(ids.at(-page.entries.length - 1));
  const audit = await box.cli(["audit", "--limit", "900"], small);
  expect(audit.stdout.match(/(?<=main · )\w+/g)).toEqual(ids.slice(100));

  const { port, secret } = await printedLink(daemon);
  const cards = async (known, filter = "") => {
    const sent = {
      method: "POST",
      headers: { authorization: `Bearer ${secret}` },
      body: JSON.stringify({ limit: 500, filter, known }),
    };
    return (await fetch(`http://127.0.0.1:${port}/v1/cards`, sent)).json();
  };
  const first = await cards({});
  const second = await cards(Object.fromEntries(first.cards.map(({ id, version }) => [id, version])));
  expect([first.cut, second.cards[0].id]).toEqual([true, ids[first.cards.length]]);
  expect((await cards({}, `DATE 999 → ${ids[999]}`)).shown).toEqual([ids[999]]);

  box.writePolicy({ agents: { main: { denylist: ["date"] } } });
  await waitFor(async () => (await box.request(ids.at(-1))).status === "denied");
  expect(daemon.exited).toBe(false);
});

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
