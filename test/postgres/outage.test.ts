import { expect } from "vitest";
import { tryToWin } from "../../src/ledger/postgres/election.js";
import { openPostgres } from "../../src/ledger/postgres/open.js";
import { Relay } from "../rigs/relay.js";
import { waitFor } from "../support/wait.js";
import { becomes, machineOf, test } from "./pair.js";

const UNAVAILABLE = { error: { code: "unavailable" } };

test("while the database is down nothing is allowed or acknowledged, and a waiter outlasts it", async ({
  cluster,
  database,
  hubs,
}) => {
  const [hub] = hubs;
  await hub.serveHub({ database });
  await hub.cli(["rules", "add", "uname"]);
  const laptop = await machineOf([hub], "laptop");
  const running = laptop.start(["run", "-c", "hostname >> ran"]);
  const { id } = await hub.firstPending();
  await running.waitForOutput(new RegExp(id));

  await cluster.stop("crash");
  expect(await hub.ask("uname")).toMatchObject(UNAVAILABLE);
  expect(await hub.decide(id, "allow-always")).toMatchObject({ status: 503, body: UNAVAILABLE });
  expect((await becomes(hub, "standby", "degraded")).ledger).toMatchObject({
    ok: false,
    error: expect.stringContaining("database"),
  });
  expect(await hub.cli(["rules", "add", "ls"])).toMatchObject({
    status: 69,
    stderr: expect.stringContaining("ECONNREFUSED"),
  });

  await cluster.start();
  await becomes(hub, "active");
  expect((await hub.ask("uname")).status).toBe("allowed");
  await hub.decide(id, "allow-once");
  expect((await running.done).status).toBe(0);
  expect(laptop.read("ran")).toMatch(/^.+\n$/);
});

test("a connection that is cut is made again, and the audit trail lacks nothing", async ({
  database,
  hubs,
  onTestFinished,
}) => {
  const [hub] = hubs;
  const relay = await Relay.to(database);
  onTestFinished(() => relay.close());
  await hub.serveHub({ database: relay.url });
  await hub.cli(["rules", "add", "uname"]);
  expect((await hub.ask("uname -a")).status).toBe("allowed");
  relay.refuse();
  await becomes(hub, "standby", "degraded");
  relay.mend();
  await becomes(hub, "active");
  await waitFor(async () => (await hub.audit("--outcome", "allowed")).some(({ command }) => command === "uname -a"));
});

test("a daemon whose connection stalls in silence allows nothing, and its standby takes over", async ({
  database,
  hubs,
  onTestFinished,
}) => {
  const [first, second] = hubs;
  const relay = await Relay.to(database);
  onTestFinished(() => relay.close());
  await first.serveHub({ database: relay.url });
  await second.serveHub({ database });
  await second.cli(["rules", "add", "uname"]);
  expect((await first.ask("uname")).status).toBe("allowed");

  relay.stall();
  const [health, answer] = await Promise.all([first.health(), first.ask("uname")]);
  expect(health).toMatchObject({ status: "degraded", ledger: { ok: false } });
  expect(answer).toMatchObject(UNAVAILABLE);
  await becomes(second, "active");
  relay.mend();
  await becomes(first, "standby");
  expect((await second.ask("uname")).status).toBe("allowed");
});

test("a holder of the lock that the server's timeouts do not reach is ended by a standby", async ({
  database,
  hubs,
}) => {
  const [hub] = hubs;
  const { session } = await openPostgres(database);
  expect(await tryToWin(session)).toBe(true);
  await hub.serveHub({ database });
  await becomes(hub, "active");
  expect((await session.ended).message).toContain("terminating connection");
});
