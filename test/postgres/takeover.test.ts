import { expect } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { channelConfig } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { waitFor } from "../support/wait.js";
import { becomes, machineOf, test as withHubs } from "./pair.js";

const test = withHubs.extend({
  telegram: async ({ hubs }, use) => {
    const rig = await startTelegram(PATIENT);
    await use(rig);
    await Promise.all(hubs.map((hub) => hub.daemon?.kill()));
    await rig.close();
  },
});

test("a standby serves nothing, and after a kill takes over the card and the waiter", async ({
  cluster,
  database,
  hubs,
  telegram,
}) => {
  const [first, second] = hubs;
  for (const hub of hubs) await hub.serveHub({ database, channels: { telegram: channelConfig(telegram) } });
  const laptop = await machineOf([second, first], "laptop");
  const token = laptop.env.SAYSO_TOKEN;

  expect(await second.health()).toMatchObject({ role: "standby", status: "ok" });
  expect((await second.health()).channels).toEqual({});
  expect((await first.callHub(undefined, "GET", "/v1/health")).body.role).toBe("active");
  expect((await second.callHub(token, "GET", "/v1/health")).body).toMatchObject({
    role: "standby",
    machine: { name: "laptop" },
  });
  const refused = { status: 503, body: { error: { code: "unavailable" } } };
  expect(await second.callHub(token, "POST", "/v1/requests", {})).toMatchObject(refused);
  expect(await second.call("agent", "POST", "/v1/requests", { command: "true", cwd: "/" })).toMatchObject(refused);
  expect(await second.cli(["pending"])).toMatchObject({ status: 69, stderr: expect.stringContaining(first.stateDir) });

  const running = laptop.start(["run", "-c", "uname -s >> ran"]);
  const { id } = await first.firstPending();
  const room = new Room(second, telegram);
  const card = await room.cardFor(id);
  await waitFor(async () => (await cluster.query("select from sayso.cards where due = 0", database)).length);
  await first.daemon?.kill();
  await becomes(second, "active");
  await room.press(card, /once/);
  expect((await running.done).status).toBe(0);
  expect(laptop.read("ran")).toBe("Linux\n");
  await room.shows(card, /Allowed/);
  expect(telegram.messages.filter(({ text }) => text.includes("uname"))).toHaveLength(1);

  // One that comes back stands by, and is elected when the other is stopped.
  await first.serve();
  expect((await first.health()).role).toBe("standby");
  expect((await second.daemon?.kill("SIGTERM"))?.status).toBe(0);
  await becomes(first, "active");
});

test("a burst that comes by way of the standby is grouped, and its card outlasts a takeover", async ({
  cluster,
  database,
  hubs,
  telegram,
}) => {
  const [first, second] = hubs;
  for (const hub of hubs) await hub.serveHub({ database, channels: { telegram: channelConfig(telegram) } });
  const { env, stateDir, project } = await machineOf([second, first], "laptop");
  const client = new SaysoClient({ stateDir, url: env.SAYSO_URL, token: env.SAYSO_TOKEN, ca: env.SAYSO_CA });
  const asks = Array.from({ length: 8 }, (_, n) => client.ask({ command: `touch f${n}`, cwd: project }));
  await Promise.all(asks);
  const card = await waitFor(() => telegram.messages.find(({ text }) => /^\d+ requests from/.test(text)));
  await waitFor(async () => (await cluster.query("select from sayso.cards where due = 1", database)).length === 0);
  await first.daemon?.kill();
  await becomes(second, "active");
  await new Room(second, telegram).press(card, /^Allow all/);
  expect(await second.pending()).toHaveLength(8 - Number.parseInt(card.text, 10));
});

test("a daemon that was paused allows nothing under a revoked grant, writes nothing, and stands by", async ({
  database,
  hubs,
}) => {
  const [first, second] = hubs;
  for (const hub of hubs) await hub.serveHub({ database });
  await first.decide((await first.ask("uname -s")).id, "allow-always");
  expect((await first.ask("uname -m")).status).toBe("allowed");
  const { id } = await first.ask("hostname");

  first.daemon?.child.kill("SIGSTOP");
  await becomes(second, "active");
  const [grant] = (await second.call("operator", "GET", "/v1/rules")).body.rules;
  expect((await second.cli(["rules", "remove", grant.id])).status).toBe(0);
  // These wait in the sockets, and are the first thing that the daemon finds when it goes on.
  const late = [first.ask("uname -m"), first.decide(id, "allow-always").then(({ body }) => body)];
  await second.health();
  first.daemon?.child.kill("SIGCONT");
  for (const answer of await Promise.all(late)) expect(answer).toMatchObject({ error: { code: "unavailable" } });

  await becomes(first, "standby");
  expect((await second.request(id)).status).toBe("pending");
  expect((await second.call("operator", "GET", "/v1/rules")).body.rules).toEqual([]);
});

test("a takeover keeps a vote, and a parked session, whose pid on another host means nothing", async ({
  cluster,
  database,
  hubs,
  telegram,
}) => {
  const [first, second] = hubs;
  const { alice, bob } = telegram.users;
  const config = {
    database,
    policy: { base: `${first.stateDir}/base.json` },
    people: { alice: { telegram: String(alice) }, bob: { telegram: String(bob) } },
    channels: { telegram: channelConfig(telegram, { approvers: ["alice", "bob"] }) },
    agents: { main: { resume: { command: ["wake", "{status}"] } } },
  };
  first.writeState("base.json", { agents: { "*": { asklist: [{ pattern: "uname", approvals: 2 }] } } });
  for (const hub of hubs) await hub.program("wake", 'echo "$1" >> woken').serveHub(config);
  const agent = first.spawn("sleep", ["600"]);
  const { id } = await first.ask("uname", { session: "s", resume: "decision", pid: agent.child.pid });
  const detached = await first.ask("hostname", { session: "t", resume: "result", pid: first.daemon?.child.pid });
  const room = new Room(first, telegram);
  const card = await room.cardFor(id);
  await room.press(card, /Allow|Vote|Approve/, alice);

  await cluster.query("update sayso.active_daemon set host = 'another'", database);
  // The standby has a last good base of its own.
  first.writeState("base.json", { agents: "broken" });
  await first.daemon?.kill();
  await becomes(second, "active", "degraded");
  await room.press(card, /Allow|Vote|Approve/, bob);
  expect(await waitFor(() => first.read("woken"))).toBe("allowed\n");
  expect((await second.request(detached.id)).status).toBe("pending");
});

test("a long detached run on a host that was lost is not awaited for ever", async ({ cluster, database, hubs }) => {
  const [first] = hubs;
  const config = { database, agents: { main: { resume: { command: ["wake", "{status}"] } } } };
  for (const hub of hubs) await hub.program("wake", 'echo "$1" >> woken').serveHub(config);
  const run = { session: "s", resume: "result", pid: first.spawn("sleep", ["600"]).child.pid };
  await first.decide((await first.ask("hostname", run)).id, "allow-once");
  expect((await first.ask("hostname", run)).status).toBe("allowed");

  // The run has outlasted its request, which has closed.
  await cluster.query("update sayso.requests set closes_at = null", database);
  await cluster.query("update sayso.active_daemon set host = 'another'", database);
  await first.daemon?.kill();
  expect(await waitFor(() => first.read("woken"))).toBe("failed\n");
});

test("a request goes on to the second group once, across a takeover", async ({ database, hubs, telegram }) => {
  const [first, second] = hubs;
  const { mallory } = telegram.users;
  const config = {
    database,
    people: { cy: { telegram: String(mallory) } },
    channels: { telegram: channelConfig(telegram) },
    requests: { escalate: { after: "1s", to: ["cy"] } },
  };
  for (const hub of hubs) await hub.serveHub(config);
  const { id } = await first.ask("hostname");
  const direct = new Room(second, telegram, telegram.dmOf(mallory));
  const card = await direct.cardFor(id);

  await first.daemon?.kill("SIGTERM");
  await becomes(second, "active");
  await direct.press(card, /once/, mallory);
  expect((await second.request(id)).status).toBe("allowed");
  expect((await second.audit()).filter(({ event }) => event === "escalation")).toHaveLength(1);
});
