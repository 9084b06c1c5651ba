// A request that promised confinement, from its card to its one run. No command is run here.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { connectHub } from "../../src/client/hub.js";
import { findHub } from "../../src/client/hub-address.js";
import { test } from "../support/fixtures.js";
import { HubSandbox } from "../support/hub.js";
import { waitFor } from "../support/wait.js";

const AGENT = { canConfine: true, session: "s" };
const BARE = { session: "s" };
const PERSON = { canConfine: true, byPerson: true };
const COMMAND = "touch built";

const allowlist = (...rules: unknown[]) => ({ agents: { main: { allowlist: rules } } });
const confinedIn = (box) => ({ confined: true, profile: expect.objectContaining({ projects: [box.project] }) });

describe.concurrent("a confined request", () => {
  test("is confined while pending, when collected and when replayed, and the audit trail says so", async ({ box }) => {
    await box.serve();
    const pending = await box.ask(COMMAND, { ...AGENT, callId: "a" });
    expect(pending).toMatchObject({ status: "pending", ...confinedIn(box) });
    expect(await box.request(pending.id)).toMatchObject({ confined: true });
    await box.decide(pending.id, "allow-once");
    const allowed = await box.ask(COMMAND, { ...AGENT, callId: "a" });
    expect(allowed).toMatchObject({ status: "allowed", ...confinedIn(box) });
    expect(await box.ask(COMMAND, { ...AGENT, callId: "a" })).toEqual(allowed);
    expect(await box.ask(COMMAND, { ...BARE, callId: "a" })).toMatchObject({ status: "denied" });

    expect((await box.audit()).find(({ event }) => event === "collection")).toMatchObject({ confined: true });
    const [text, csv] = await Promise.all([box.cli(["audit"]), box.cli(["audit", "--csv"])]);
    expect(text.stdout).toMatch(/decision .* · confined · /);
    expect(csv.stdout).toMatch(/,confined,purpose\r\n[\s\S]*"collection".*,true,\r\n/);
  });

  test("is never collected as an unconfined run, after a restart or by its own call", async ({ box }) => {
    await box.serve();
    const [first, second] = [await box.ask(COMMAND, AGENT), await box.ask("touch b", { ...AGENT, callId: "b" })];
    for (const { id } of [first, second]) await box.decide(id, "allow-once");
    await box.daemon.kill();
    await box.serve();
    const bare = await box.ask(COMMAND, BARE);
    expect([bare.status, bare.id === first.id, bare.confined]).toEqual(["pending", false, undefined]);
    const own = await box.ask("touch b", { ...BARE, callId: "b" });
    expect(own).toMatchObject({ status: "denied", reason: expect.stringContaining("was to run confined") });
  });

  test("stays confined for a person's post, and though the policy would now let it out", async ({ box }) => {
    await box.serve();
    const { id } = await box.ask(COMMAND, AGENT);
    await box.decide(id, "allow-once");
    box.writePolicy({ defaults: { security: "full" } });
    await waitFor(async () => (await box.ask("touch other", AGENT)).status === "allowed");
    expect(await box.ask(COMMAND, { ...AGENT, byPerson: true })).toMatchObject({ id, ...confinedIn(box) });
  });

  test("is judged again as it was posted, so that trust settles it after a restart", async ({ box }) => {
    await box.serve();
    const [able, unable] = [await box.ask("$CMD", AGENT), await box.ask("$OTHER", { ...AGENT, snapshots: false })];
    await box.daemon.kill();
    box.writePolicy(allowlist({ impact: "work", within: box.project, confined: true }));
    await box.serve();
    await waitFor(async () => (await box.request(able.id)).status === "allowed");
    expect(await box.ask("$CMD", AGENT)).toMatchObject({ status: "allowed", ...confinedIn(box) });
    expect((await box.request(unable.id)).status).toBe("pending");
  });

  test("makes confined grants, and gives a waiter the profile", async ({ box }) => {
    await box.serve();
    for (const [decision, more] of [["allow-exact"], ["allow-always"], ["trust", { duration: "1m" }]] as const) {
      const answer = box.ask(`${decision === "trust" ? "mkdir" : "touch"} ${decision}`, { ...AGENT, wait: 30 });
      await box.decide((await box.firstPending()).id, decision, more);
      expect(await answer).toMatchObject({ status: "allowed", ...confinedIn(box) });
    }
    const rules = box.policy().agents.main.allowlist;
    expect(rules.map(({ confined }) => confined)).toEqual([true, true, true, true]);
    expect((await box.cli(["rules", "list"])).stdout.match(/only confined/g)).toHaveLength(4);
    expect((await box.ask("mkdir trust", BARE)).status).toBe("pending");
  });
});

describe.concurrent("an unconfined request", () => {
  test("of a person runs unconfined once, and confined once they trust the project", async ({ box }) => {
    await box.serve();
    const first = await box.ask(COMMAND, PERSON);
    await box.decide(first.id, "allow-once");
    const second = await box.ask("touch b", PERSON);
    expect([first.confined, second.confined]).toEqual([undefined, undefined]);
    await box.decide(second.id, "allow-project");
    expect(await box.ask("touch b", PERSON)).toMatchObject({ id: second.id, status: "allowed", ...confinedIn(box) });
    // Its card said that it would run unconfined, which the newer trust does not change.
    expect(await box.ask(COMMAND, PERSON)).toEqual({ status: "allowed", id: first.id, message: expect.any(String) });
    expect(await box.ask("$CMD", PERSON)).toMatchObject({ status: "allowed", ...confinedIn(box) });
  });

  test("that asks to leave is let out by its grant", async ({ box }) => {
    await box.serve();
    const { id } = await box.ask("SAYSO_UNCONFINED=1 touch a", AGENT);
    expect(await box.request(id)).toMatchObject({ confined: false, unconfined: expect.stringContaining("touch a") });
    await box.decide(id, "allow-always");
    expect(box.policy().agents.main.allowlist[0]).toMatchObject({ name: "touch", confined: false });
    expect(await box.ask("SAYSO_UNCONFINED=1 touch b", AGENT)).toEqual({
      status: "allowed",
      message: expect.any(String),
    });
  });
});

describe.concurrent("sayso check and rules add", () => {
  test("say what a confined command could touch", async ({ box }) => {
    await box.cli(["rules", "add", "--project", "--confined", "--fresh"]);
    await box.cli(["rules", "add", "--deny", "--reads", "~/private/**"]);
    const [text, json, bare] = await Promise.all([
      box.cli(["check", "--confine", COMMAND]),
      box.cli(["check", "--confine", "--json", COMMAND]),
      box.cli(["check", "--no-confine", "--json", COMMAND]),
    ]);
    expect(text.stdout).toMatch(new RegExp(`It would run confined:\n +can change +${box.project}`));
    expect(text.stdout).toMatch(/cannot read +\S+\/private\/\*\*/);
    expect(JSON.parse(json.stdout)).toMatchObject({ verdict: "allow", ...confinedIn(box) });
    expect(JSON.parse(bare.stdout)).toMatchObject({ verdict: "ask", confined: false });
  });

  test("hold cases to a side", async ({ box }) => {
    const cases = [
      { command: COMMAND, project: ["touch a"], expect: "allow", confined: true },
      {
        command: COMMAND,
        policy: { allowlist: [{ impact: "work", confined: false }] },
        expect: "allow",
        confined: true,
      },
    ];
    const { status, stdout } = await box.cli(["check", "--cases", "-"], { input: JSON.stringify(cases) });
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(/expected allow confined, got allow unconfined[\s\S]*1 of 2/),
    ]);
  });
});

test("under a hub, the profile is of the machine's own disk", async ({ onTestFinished }) => {
  const hub = new HubSandbox();
  onTestFinished(() => hub.close());
  await hub.serveHub();
  const laptop = await hub.machine("laptop");
  mkdirSync(join(laptop.project, ".git"));
  const address = findHub(laptop.stateDir, { url: hub.url, token: laptop.env.SAYSO_TOKEN, ca: laptop.env.SAYSO_CA });
  const client = connectHub(address, { stateDir: laptop.stateDir });
  const post = (more: object) => {
    const body = { command: COMMAND, cwd: laptop.project, path: laptop.env.PATH, ...AGENT, ...more };
    return client.callWithFacts({ method: "POST", path: "/v1/requests", body });
  };
  const pending = await post({});
  expect(pending).toMatchObject({ status: "pending", ...confinedIn(laptop) });
  const waiting = post({ wait: 30 });
  await hub.decide(pending.id, "allow-project");
  expect(await waiting).toMatchObject({ status: "allowed", ...confinedIn(laptop) });
  expect(await post({ command: "$CMD" })).toMatchObject({ status: "allowed", ...confinedIn(laptop) });
  const { stdout } = await laptop.cli(["check", "--confine", "--json", "$CMD"]);
  expect(JSON.parse(stdout)).toMatchObject({ verdict: "allow", ...confinedIn(laptop) });
});
