import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, vi } from "vitest";
import { HostJudge } from "../../src/judge/judge.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

afterEach(() => void vi.restoreAllMocks());

const { assess } = HostJudge.prototype;
const allowing = { agents: { main: { allowlist: ["date"] } } };
const denying = { agents: { main: { denylist: ["date"] } } };

/** Runs `act` once, between the next assessment of the given kind and the transaction that would use it. */
function afterAssessment(wanted, act) {
  const spy = vi.spyOn(HostJudge.prototype, "assess").mockImplementation(function (subject, snapshot, now, when) {
    const assessment = assess.call(this, subject, snapshot, now, when);
    if (when === wanted) {
      spy.mockRestore();
      act();
    }
    return assessment;
  });
}

test("nothing is judged inside a transaction", async ({ box, clock }) => {
  let inTransaction = false;
  const { write } = Ledger.prototype;
  vi.spyOn(Ledger.prototype, "write").mockImplementation(function (work) {
    return write.call(this, (records) => {
      inTransaction = true;
      return work(records).finally(() => {
        inTransaction = false;
      });
    });
  });
  const seen = new Set();
  vi.spyOn(HostJudge.prototype, "assess").mockImplementation(function (subject, snapshot, now, when) {
    seen.add(`${when} ${inTransaction ? "inside" : "outside"}`);
    return assess.call(this, subject, snapshot, now, when);
  });
  await clock.start();
  const waiting = box.ask("date", { wait: 30 });
  const { id } = await box.firstPending();
  const covered = await box.ask("date -u");
  await box.decide(id, "allow-always");
  expect([(await waiting).status, (await box.request(covered.id)).status]).toEqual(["allowed", "allowed"]);
  expect(seen).toEqual(new Set(["on-ask outside", "always outside", "never outside"]));
});

test("a post that was assessed under an older policy opens no request", async ({ box, clock }) => {
  await clock.start();
  afterAssessment("on-ask", () => box.writePolicy(denying));
  expect((await box.ask("date")).status).toBe("denied");
  expect(await box.pending()).toEqual([]);
});

test("a post collects no approval on an assessment under an older policy", async ({ box, clock }) => {
  await clock.start();
  await box.decide((await box.ask("date")).id, "allow-once");
  afterAssessment("always", () => box.writePolicy(denying));
  expect(await box.ask("date")).toMatchObject({ status: "denied", reason: expect.stringContaining("now denies") });
});

test.for([
  ["denied", denying],
  ["allowed", { agents: { other: { allowlist: ["uname"] } } }],
])(
  "a waiter that was assessed under an older policy is assessed again, and %s",
  async ([status, policy], { box, clock }) => {
    await clock.start();
    const waiting = box.ask("date", { wait: 30 });
    const { id } = await box.firstPending();
    afterAssessment("always", () => box.writePolicy(policy));
    await box.decide(id, "allow-once");
    expect(await waiting).toMatchObject({ status, id });
  },
);

test("a pending request is not allowed by a rule that has gone since it was assessed", async ({ box, clock }) => {
  await clock.start();
  const { id } = await box.ask("date");
  afterAssessment("never", () => box.writePolicy(denying));
  box.writePolicy(allowing);
  await waitFor(async () => (await box.request(id)).status !== "pending");
  expect((await box.request(id)).status).toBe("denied");
});

test("a script that changes while the ledger keeps a decision waiting does not run", async ({ box, clock }) => {
  const script = join(box.project, "job.sh");
  writeFileSync(script, "echo one\n");
  await clock.start();
  const waiting = box.ask("bash job.sh", { wait: 30 });
  const { id } = await box.firstPending();
  afterAssessment("always", () => {
    const { write } = Ledger.prototype;
    const uptime = performance.now.bind(performance);
    vi.spyOn(Ledger.prototype, "write").mockImplementationOnce(function (work) {
      writeFileSync(script, "echo two\n");
      vi.spyOn(performance, "now").mockImplementation(() => uptime() + 5000);
      return write.call(this, work);
    });
  });
  await box.decide(id, "allow-once");
  expect(await waiting).toMatchObject({ status: "denied", reason: expect.stringContaining("changed during the wait") });
});

test("a ledger that is always slow to begin is named as the cause, and nothing is lost", async ({ box, clock }) => {
  await clock.start();
  const { id } = await box.ask("date");
  const { write } = Ledger.prototype;
  const uptime = performance.now.bind(performance);
  let delay = 0;
  vi.spyOn(performance, "now").mockImplementation(() => uptime() + delay);
  const slow = vi.spyOn(Ledger.prototype, "write").mockImplementation(function (work) {
    delay += 1500;
    return write.call(this, work);
  });
  expect(await box.ask("uname")).toEqual({
    error: { code: "unavailable", message: expect.stringContaining("over a second to begin") },
  });
  slow.mockRestore();
  expect((await box.pending()).map((request) => request.id)).toEqual([id]);
});
