import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { handleOf } from "../../src/model/session.js";
import { channelConfig, PLATFORMS } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { Issuer, RUN } from "../rigs/issuer.js";
import { freePort, HubSandbox } from "../support/hub.js";
import { endProcessesOf } from "../support/remote-machine.js";
import { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

const hub = new HubSandbox();
const runner = new Sandbox().program("deploy", 'echo "$1" >> ran').program("build");
const [issuer, otherIssuer] = [new Issuer(), new Issuer()];
let room: Room;

beforeAll(async () => {
  const [rig] = await Promise.all([PLATFORMS[0].start(PATIENT), issuer.start(), otherIssuer.start()]);
  room = new Room(hub, rig);
  hub.port = await freePort();
  const entry = { audience: hub.url, match: { repository: "acme/*" } };
  const issuers = [
    { ...entry, url: issuer.url, machine: "ci" },
    { ...entry, url: otherIssuer.url, machine: "other", agents: ["main"] },
  ];
  hub.writePolicy({ agents: { "*": { asklist: [{ pattern: "deploy", notOwner: true }] } } });
  await hub.serveHub({
    hub: { issuers, maxPending: 3 },
    people: {
      ana: { [rig.platform]: rig.users.alice, github: `ana-gh@${new URL(issuer.url).host}` },
      ben: { [rig.platform]: rig.users.bob },
    },
    channels: { [rig.platform]: channelConfig(rig, { approvers: ["ana", "ben"] }) },
  });
  await room.reaches("connected");
  Object.assign(runner.env, { SAYSO_URL: hub.url, SAYSO_CA: hub.certificate.cert });
});
afterAll(async () => {
  endProcessesOf(runner);
  await Promise.all([hub.close(), runner.close(), room.rig.close(), issuer.close(), otherIssuer.close()]);
});

const tokenOf = (claims = {}, from = issuer) => from.token({ ...RUN, aud: hub.url, ...claims });

function post(token: string, command: string, fields = {}) {
  const client = new SaysoClient({ stateDir: runner.stateDir, url: hub.url, token, ca: hub.certificate.cert });
  return client.ask({ command, cwd: runner.project, path: runner.env.PATH, session: "job", ...fields });
}

const denyAll = async () => {
  for (const { id } of await hub.pending()) await hub.decide(id, "deny");
};
const twins = () => [
  tokenOf({ run_id: "4712" }),
  tokenOf({ run_attempt: "2" }),
  tokenOf({ repository: "acme/blog" }),
  tokenOf({}, otherIssuer),
];

test("a job with no stored secret outlasts its token, and its actor cannot approve it", async () => {
  issuer.lifetimeSeconds = 2;
  const env = issuer.job(RUN);
  const held = tokenOf();
  const running = runner.start(["run", "-c", `deploy prod ${held}`], { env });
  const { id } = await hub.firstPending();
  const card = await room.cardFor(id);
  expect(card.text).toContain("on ci:acme/shop run 4711 (owner ana), refs/heads/main at 9fceb02d0ae5 by Ana-GH in");
  expect(await room.press(card, "Allow once")).toContain("ana started the run");

  const early = [...issuer.minted];
  await waitFor(() => early.every(({ exp }) => Date.now() > exp * 1000));
  expect((await hub.callHub(early[0].token, "GET", "/v1/health")).status).toBe(401);
  await room.press(card, "Allow once", room.rig.users.bob);
  const { status, stdout, stderr } = await running.done;
  expect([status, runner.read("ran")], stderr).toEqual([0, "prod\n"]);

  const trail = await hub.audit("--machine", "ci:acme/shop");
  expect(trail.find(({ event }) => event === "decision")).toMatchObject({
    machine: `ci:acme/shop:refs/heads/main:${RUN.sha}:Ana-GH:4711:1`,
    owner: "ana",
  });
  const written = JSON.stringify([stdout, stderr, card.text, await hub.audit(), hub.daemon.stdout, hub.daemon.stderr]);
  for (const token of [held, env.ACTIONS_ID_TOKEN_REQUEST_TOKEN, ...issuer.minted.map(({ token }) => token)])
    expect(written).not.toContain(token.slice(-30));
});

test("no twin of a run withdraws, collects or reports on its request, or gets its errands", async () => {
  onTestFinished(denyAll);
  const { id } = await post(tokenOf(), "build one", { callId: "a" });
  await hub.decide(id, "allow-once");
  for (const twin of twins()) {
    const calls = [
      hub.callHub(twin, "DELETE", `/v1/requests/${id}`),
      hub.callHub(twin, "POST", `/v1/requests/${id}/result`, { exitCode: 0, output: "" }),
      hub.callHub(twin, "POST", `/v1/requests/${id}/continuation`, { resume: "decision" }),
    ];
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual([404, 404, 404]);
    const own = await post(twin, "build one", { callId: "a" });
    expect([own.status, own.id === id]).toEqual(["pending", false]);
    await hub.callHub(twin, "DELETE", `/v1/requests/${own.id}`);
  }
  expect(await post(tokenOf(), "build one", { callId: "a" })).toMatchObject({ status: "allowed", id });

  const stopped = tokenOf({ run_id: "9" });
  const handle = handleOf(await hub.request((await post(stopped, "build two")).id));
  const said = await hub.call("operator", "POST", `/v1/sessions/${handle}/say`, { text: "go on" });
  expect([said.status, said.body.error.message]).toEqual([403, "a CI run takes no replies"]);
  expect((await hub.call("operator", "POST", `/v1/sessions/${handle}/stop`, {})).status).toBe(200);
  const heard = async (token) => [
    (await hub.callHub(token, "POST", "/v1/steps", { session: "job" })).body.stopped,
    (await hub.callHub(token, "POST", "/v1/errands", {})).body.errands.length,
  ];
  expect([await heard(stopped), await heard(tokenOf())]).toEqual([
    [true, 1],
    [undefined, 0],
  ]);
});

test("under notOwner nobody can vote for an unknown actor, the same login on another issuer, or a re-run", async () => {
  const tokens = [tokenOf({ actor: "ben" }), tokenOf({}, otherIssuer), tokenOf({ run_attempt: "2" })];
  const answers = await Promise.all(tokens.map((token) => post(token, "deploy prod")));
  expect(answers.map(({ status, reason }) => `${status}: ${reason}`)).toEqual([
    expect.stringMatching(/^denied.*the owner is github:ben, whom "people" lacks/),
    expect.stringMatching(/^denied.*the owner is github:Ana-GH, whom/),
    expect.stringMatching(/^denied.*start a new run/),
  ]);
});

test("a grant holds for the repository and ref, and a session's for its run alone", async () => {
  onTestFinished(denyAll);
  const { id } = await post(tokenOf(), "build site");
  expect((await room.cardFor(id)).text).toContain("for every run of ci:acme/shop:refs/heads/main, whoever starts it");
  await hub.decide(id, "allow-always");
  const statusFor = async (command, ...made) => (await post(tokenOf(...made), command)).status;
  expect(await statusFor("build site", { run_id: "5000", sha: "abc" })).toBe("allowed");
  expect(await statusFor("build site", { ref: "refs/heads/main:x" })).toBe("pending");
  expect(await statusFor("build site", { repository: "acme/blog" })).toBe("pending");
  expect(await statusFor("build site", {}, otherIssuer)).toBe("pending");
  await denyAll();

  await hub.decide((await post(tokenOf(), "build docs")).id, "allow-session");
  await statusFor("build docs");
  expect([await statusFor("build docs"), await statusFor("build docs", { run_id: "5000" })]).toEqual([
    "allowed",
    "pending",
  ]);
});

test("more runs get no more pending requests", async () => {
  onTestFinished(denyAll);
  const statuses = [];
  for (const run_id of ["1", "2", "3", "4"]) statuses.push((await post(tokenOf({ run_id }), "build many")).status);
  expect(statuses).toEqual(["pending", "pending", "pending", "denied"]);
});

test("a bad token is a 401 that is audited", async () => {
  const bad = {
    "has expired": tokenOf({ exp: Math.floor(Date.now() / 1000) - 1 }),
    "is not signed": issuer.token({ ...RUN, aud: hub.url }, { alg: "none" }).replace(/[^.]+$/, ""),
    "is for another audience": tokenOf({ aud: "https://elsewhere.example" }),
    "is outside the hub's match": tokenOf({ repository: "acme-fans/shop" }),
  };
  for (const [fault, token] of Object.entries(bad)) {
    const { status, body } = await hub.callHub(token, "POST", "/v1/steps", {});
    expect([status, body.error.message]).toEqual([401, expect.stringContaining(fault)]);
  }
  const audited = async () => JSON.stringify(await hub.audit("--outcome", "refused"));
  await waitFor(async () => (await audited()).includes("acme-fans"));
  const trail = await audited();
  for (const fault of Object.keys(bad)) expect(trail).toContain(fault);
  expect((await hub.callHub(tokenOf({}, otherIssuer), "POST", "/v1/steps", { agent: "root" })).status).toBe(403);
});

test("rules for runs are added and listed by the issuer's machine", async () => {
  const added = await hub.cli([
    "rules",
    "add",
    "--ask",
    "--not-owner",
    "--agent",
    "*",
    "--machine",
    "ci:acme/*",
    "**/deploy.sh",
  ]);
  expect([added.status, added.stderr]).toEqual([0, ""]);
  expect((await hub.cli(["rules", "list", "--machine", "ci"])).stdout).toContain("only on ci:acme/*");
  writeFileSync(`${runner.project}/deploy.sh`, "#!/bin/sh\n", { mode: 0o755 });
  await waitFor(async () => (await post(tokenOf({ actor: "stranger" }), "./deploy.sh")).status === "denied");
  await denyAll();
});

test("join saves the way to get tokens, and a detached run renews them in the background", async () => {
  issuer.lifetimeSeconds = 2;
  const joined = await runner.cli(["join", hub.url], { env: issuer.job({ ...RUN, run_id: "77" }) });
  expect(joined.status, joined.stderr).toBe(0);
  expect(readFileSync(`${runner.stateDir}/hub.json`, "utf8")).not.toContain("eyJ");
  await runner.cli(["run", "--detach", "-c", "deploy later"]);
  const card = await room.cardFor((await hub.firstPending()).id);
  const { exp } = issuer.minted.at(-1);
  await waitFor(() => Date.now() > exp * 1000);
  await room.press(card, "Allow once", room.rig.users.bob);
  await waitFor(() => runner.read("ran")?.includes("later"));
});
