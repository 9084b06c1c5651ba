import { describe, expect } from "vitest";
import { cardText } from "../cards/card-text.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

const undo = (box, id) => box.call("operator", "POST", `/v1/requests/${id}/undo`);
const names = (box) =>
  box
    .allowlist()
    .map(({ name }) => name)
    .sort();

describe("a rule that two decisions granted", () => {
  async function grantBoth(box) {
    const ids = [(await box.ask("echo a; id -u")).id, (await box.ask("echo b; nproc")).id];
    for (const id of ids) await box.decide(id, "allow-always");
    return ids;
  }

  test.for([0, 1])("outlasts Undo on card %i, and goes with the other's", async (first, { box, clock }) => {
    await clock.start();
    const ids = await grantBoth(box);
    expect((await undo(box, ids[first])).body).toEqual({ revoked: [expect.any(String)], kept: [expect.any(String)] });
    expect(names(box)).toEqual(["echo", first ? "id" : "nproc"]);
    expect(await cardText(box, ids[first])).toMatch(/Grant undone.*Still granted by another decision: echo/s);
    expect(await cardText(box, ids[1 - first])).toMatch(/Granted:\n• echo.*\n• (id|nproc)/);
    await undo(box, ids[1 - first]);
    expect(names(box)).toEqual([]);
    for (const id of ids) expect(await cardText(box, id)).not.toMatch(/granted/i);
  });

  test("goes when both are undone at once", async ({ box, clock }) => {
    await clock.start();
    await Promise.all((await grantBoth(box)).map((id) => undo(box, id)));
    expect(names(box)).toEqual([]);
  });

  test("shows as revoked on both cards once it is removed", async ({ box, clock }) => {
    await clock.start();
    const ids = await grantBoth(box);
    const [rule] = (await box.request(ids[0])).grants;
    await box.call("operator", "DELETE", `/v1/rules/${rule}`);
    for (const id of ids) expect(await cardText(box, id)).toMatch(/Granted: (id|nproc).*\nSince revoked: echo/);
  });
});

describe("an expired request", () => {
  const JOB = { kind: "cron", session: "nightly" };

  test("takes a grant for next time, once, and releases nothing", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("uname", { ...JOB, callId: "first" });
    clock.skip("25h");
    for (const name of ["allow-once", "deny"]) expect((await box.decide(id, name)).status).toBe(409);
    const { decisions } = await box.request(id);
    expect(decisions).toEqual(expect.arrayContaining(["allow-always", "allow-session"]));
    expect(decisions).not.toContain("allow-once");

    expect((await box.decide(id, "allow-session")).body).toMatchObject({
      status: "expired",
      decision: "allow-session",
      decisions: [],
    });
    expect((await box.decide(id, "allow-always")).status).toBe(409);
    expect(box.allowlist()).toMatchObject([{ name: "uname", session: "nightly" }]);
    expect((await box.ask("uname", { ...JOB, callId: "second" })).status).toBe("allowed");
    expect((await box.ask("uname", { ...JOB, callId: "first" })).status).toBe("expired");
    expect((await undo(box, id)).status).toBe(200);
    expect(box.allowlist()).toEqual([]);
  });

  test("stays expired if its grant was saved and a crash lost the record", async ({ box, clock }) => {
    await clock.start();
    const { id, expiresAt } = await box.request((await box.ask("uname")).id);
    const grant = { pattern: "uname", request: id, grantedBy: "alice (cli)", grantedAt: expiresAt };
    box.writePolicy({ agents: { main: { allowlist: [grant] } } });
    await waitFor(async () => (await box.request(id)).status !== "pending");
    expect(await box.request(id)).toMatchObject({ status: "expired", decision: "allow-always" });
  });
});

test("sayso approve takes several ids, and fails if any is not decided", async ({ box }) => {
  await box.serve();
  const [a, b, c] = await Promise.all(["a", "b", "c"].map(async (word) => (await box.ask(`date +${word}`)).id));
  expect((await box.cli(["approve", a, "z9zzzz"])).stderr).toContain("nothing was decided");
  expect(await box.cli(["approve", a, b, "once"])).toMatchObject({ status: 0 });
  expect(await box.cli(["approve", b, c, "deny"])).toMatchObject({ status: 1, stderr: expect.stringContaining(b) });
  const statuses = await Promise.all([a, b, c].map(async (id) => (await box.request(id)).status));
  expect(statuses).toEqual(["allowed", "allowed", "denied"]);
});
