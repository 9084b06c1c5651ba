import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { HubSandbox } from "../support/hub.js";
import { waitFor } from "../support/wait.js";

const hub = new HubSandbox();
const people = { ana: { telegram: "1" }, ben: { telegram: "2" } };
beforeAll(() => hub.writePolicy({ agents: { "*": { allowlist: ["touch", { writes: "**" }] } } }).serveHub({ people }));
afterAll(() => hub.close());

const clientOf = (token: string) =>
  new SaysoClient({ stateDir: join(hub.root, "none"), url: hub.url, token, ca: hub.certificate.cert });
const refusals = async () => (await hub.audit("--outcome", "refused")).map(({ machine, why }) => `${machine} ${why}`);

test("a wrong, an expired and a removed token each get a 401 that runs nothing and is audited", async () => {
  const box = await hub.machine("removed");
  const expired = await hub.addToken("expired", "--for", "1s");
  expect((await box.cli(["run", "-c", "touch before"])).status).toBe(0);
  await hub.cli(["machines", "remove", "removed"]);
  await waitFor(async () => (await hub.callHub(expired, "GET", "/v1/health")).status === 401);

  const causes = {
    "does not know this token": "sayso_wrong",
    "has expired": expired,
    "was removed": box.env.SAYSO_TOKEN,
  };
  for (const [cause, token] of Object.entries(causes)) {
    const { status, body } = await hub.callHub(token, "POST", "/v1/requests", { command: "true", cwd: "/" });
    expect([status, body.error.code]).toEqual([401, "unauthorized"]);
    const ran = await box.cli(["run", "-c", "touch after"], { env: { SAYSO_TOKEN: token } });
    expect(ran).toMatchObject({ status: 77, stderr: expect.stringContaining(cause) });
  }
  expect(box.read("after")).toBeUndefined();
  await waitFor(async () => (await refusals()).length === 3);
  expect((await refusals()).sort()).toEqual([
    "expired a call from 127.0.0.1: the token of expired has expired",
    "removed a call from 127.0.0.1: the token of removed was removed",
    "undefined a call from 127.0.0.1: the hub does not know this token",
  ]);
});

test("a machine that is removed while it waits cannot collect its approval", async () => {
  const box = await hub.machine("leaver");
  const running = box.start(["run", "-c", "uname > ran"]);
  const { id } = await hub.firstPending();
  await hub.cli(["machines", "remove", "leaver"]);
  await hub.decide(id, "allow-once");
  expect([(await running.done).status, box.read("ran")]).toEqual([77, undefined]);
});

test("only a token's hash is kept, and the list shows its last use", async () => {
  const token = await hub.addToken("listed");
  const listed = async () =>
    JSON.parse((await hub.cli(["machines", "list", "--json"])).stdout).machines.find(({ name }) => name === "listed");
  expect(await listed()).toEqual({ name: "listed", createdAt: expect.any(String) });
  await hub.callHub(token, "GET", "/v1/health");
  await waitFor(async () => (await listed()).lastUsedAt);
  const kept = ["ledger.sqlite", "ledger.sqlite-wal"].map((file) => readFileSync(join(hub.stateDir, file), "latin1"));
  expect([...kept, hub.daemon?.output].join()).not.toContain(token);
});

test.each([
  [["local"], "the hub's own machine"],
  [["a*"], "letters, digits"],
  [["listed"], "remove it first"],
  [["new", "--for", "90"], "with its unit"],
  [["new", "--agents", "a,,b"], "commas between"],
])("machines add %j is refused", async (args, cause) => {
  expect(await hub.cli(["machines", "add", ...args])).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining(cause),
  });
});

test("a token asks only as its agents, and a body cannot name the machine", async () => {
  const token = await hub.addToken("runner", "--agents", "ci-*, nightly");
  const ask = (fields) => clientOf(token).ask({ command: "true", cwd: hub.project, ...fields });
  expect((await ask({ agent: "ci-build" })).status).toBe("allowed");
  await expect(ask({})).rejects.toMatchObject({ code: "forbidden" });
  await expect(ask({ agent: "nightly", machine: "other" })).rejects.toMatchObject({ code: "bad_request" });
  const report = clientOf(token).reportSession({ agent: "main", session: "s", cwd: "/", event: "started" });
  await expect(report).rejects.toMatchObject({ code: "forbidden" });
});

test("one machine can neither see, collect, withdraw nor report another's request", async () => {
  const otherToken = await hub.addToken("other");
  const [owner, other] = [clientOf(await hub.addToken("owner")), clientOf(otherToken)];
  const request = { command: "uname -a", cwd: hub.project, session: "s", callId: "same" };
  const { id } = await owner.ask(request);
  await expect(other.withdraw(id, "same")).rejects.toMatchObject({ code: "not_found" });
  expect((await hub.call("agent", "DELETE", `/v1/requests/${id}`)).status).toBe(404);
  await hub.decide(id, "allow-once");

  const copies = [await other.ask(request), await hub.ask(request.command, request)];
  expect(copies).toMatchObject([{ status: "pending" }, { status: "pending" }]);
  expect(new Set([id, ...copies.map((copy) => copy.id)]).size).toBe(3);
  expect(await owner.ask(request)).toMatchObject({ status: "allowed", id });
  await expect(other.report(id, { exitCode: 0, output: "" })).rejects.toMatchObject({ code: "not_found" });

  for (const route of [
    "GET /v1/requests",
    `GET /v1/requests/${id}`,
    `POST /v1/requests/${id}/decision`,
    "GET /v1/rules",
    "GET /v1/audit",
    "GET /",
    "GET /metrics",
  ]) {
    const [method, path] = route.split(" ");
    const body = method === "POST" ? { decision: "allow-once" } : undefined;
    expect([route, (await hub.callHub(otherToken, method, path, body)).status]).toEqual([route, 404]);
  }
});

test("health needs no token, and then tells nothing of the hub's files or chats", async () => {
  const { body } = await hub.callHub(undefined, "GET", "/v1/health");
  expect(body).toEqual({ status: "ok", role: "active", version: expect.any(String) });
});

test("a machine that is added again for another owner does not join the requests of the first", async () => {
  const ask = async (...args: string[]) => {
    const client = clientOf(await hub.addToken("handed-on", ...args));
    const { id } = await client.ask({ command: "uname", cwd: hub.project, callId: "same" });
    await hub.cli(["machines", "remove", "handed-on"]);
    return id;
  };
  const [first, rotated, second] = [
    await ask("--owner", "ana"),
    await ask("--owner", "ana"),
    await ask("--owner", "ben"),
  ];
  expect(rotated).toBe(first);
  expect(await hub.request(second)).toMatchObject({ status: "pending", owner: "ben" });
});
