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

const json = async (...args: string[]) => JSON.parse((await hub.cli(["machines", ...args, "--json"])).stdout);
const holderOf = async (token: string) => {
  const { body } = await hub.callHub(token, "GET", "/v1/health");
  return body.machine ?? body.error.message;
};
const LIMITS = ["--owner", "ana", "--agents", "ci-*", "--for", "90d"];

test("a rotated token keeps its limits, and the old one works for the overlap only", async () => {
  const { token: first, createdAt: _, ...limits } = await json("add", "rotated", ...LIMITS);
  const { token: second, oldTokenEndsAt } = await json("rotate", "rotated");
  expect([await holderOf(first), await holderOf(second)]).toEqual([limits, limits]);
  expect(Date.parse(oldTokenEndsAt)).toBeLessThanOrEqual(Date.now() + 3_600_000);

  const { token: third } = await json("rotate", "rotated", "--overlap", "1s", "--for", "1d");
  for (const old of [first, second]) await waitFor(async () => /was replaced/.test(await holderOf(old)));
  expect(Date.parse((await holderOf(third)).expiresAt)).toBeLessThan(Date.parse(limits.expiresAt));
  expect((await hub.cli(["machines", "rotate", "rotated", "--overlap", "0"])).stdout).toContain("refused from now on");
  expect(await holderOf(third)).toContain("was removed");
  expect((await hub.cli(["machines", "rotate", "nobody"])).stderr).toContain("there is no machine nobody");
});

test("removing a machine ends the token that it was rotated from too", async () => {
  const tokens = [await hub.addToken("both"), (await json("rotate", "both")).token];
  await hub.cli(["machines", "remove", "both"]);
  for (const token of tokens) expect(await holderOf(token)).toContain("was removed");
});

test("a machine that is removed and added again keeps the limits that no flag changes", async () => {
  const { token: _, createdAt: __, ...limits } = await json("add", "again", ...LIMITS);
  const addAgain = async (...flags: string[]) => {
    await hub.cli(["machines", "remove", "again"]);
    return holderOf(await hub.addToken("again", ...flags));
  };
  expect(await addAgain()).toEqual(limits);
  expect(await addAgain("--agents", "*", "--for", "ever")).toEqual({ name: "again", owner: "ana", agents: ["*"] });
});

test("an expired token is replaced only by one that is given a lifetime", async () => {
  const token = await hub.addToken("lapsed", "--for", "1s");
  await waitFor(async () => /has expired/.test(await holderOf(token)));
  const refused = { status: 64, stdout: "", stderr: expect.stringContaining("--for 90d") };
  expect(await hub.cli(["machines", "rotate", "lapsed"])).toMatchObject(refused);
  expect(await holderOf((await json("rotate", "lapsed", "--for", "1d")).token)).toMatchObject({ name: "lapsed" });
  expect(await holderOf(token)).toContain("has expired");
});

test("a person's machines go when they leave `people`, even with the whole list, and come back with them", async () => {
  const [anas, bens] = [await hub.addToken("anas", "--owner", "ana"), await hub.addToken("bens", "--owner", "ben")];
  const { people: _, ...rest } = JSON.parse(readFileSync(join(hub.stateDir, "config.json"), "utf8"));
  hub.writeConfig({ ...rest, people: { ana: people.ana } });
  await expect(clientOf(bens).ask({ command: "true", cwd: "/" })).rejects.toMatchObject({ code: "unauthorized" });
  expect(await holderOf(anas)).toMatchObject({ name: "anas" });
  expect((await hub.cli(["machines", "list"])).stdout).toMatch(/^bens .*refused, since ben is not among/m);

  await hub.daemon.kill("SIGTERM");
  await hub.serveHub();
  expect(await holderOf(anas)).toContain("anas belongs to ana, who is not among the hub's people");
  // An owner who never was in such a list is only a label.
  expect(await holderOf(await hub.addToken("cys", "--owner", "cy"))).toMatchObject({ owner: "cy" });
  hub.writeConfig({ ...rest, people });
  expect(await holderOf(bens)).toMatchObject({ name: "bens" });
});
