import { afterAll, beforeAll, expect, test } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { clockSlower } from "../adapters/chat/clock.js";
import { channelConfig, PLATFORMS } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { printedLink } from "../adapters/web/served.js";
import { HubSandbox } from "../support/hub.js";
import { range } from "../support/range.js";
import { waitFor } from "../support/wait.js";

const hub = new HubSandbox();
const inOneMoment = clockSlower(hub);
let rooms: Room[];
let config;

async function serve() {
  await hub.serveHub(config);
  for (const room of rooms) await room.reaches("connected");
}

beforeAll(async () => {
  const rigs = await Promise.all(PLATFORMS.map((platform) => platform.start(PATIENT)));
  rooms = rigs.map((rig) => new Room(hub, rig));
  const person = (user) => ({
    ...Object.fromEntries(rigs.map((rig) => [rig.platform, rig.users[user]])),
    groups: ["sre"],
  });
  config = {
    web: { port: 0 },
    people: { ana: person("alice"), ben: person("bob"), cy: person("mallory") },
    channels: Object.fromEntries(rigs.map((rig) => [rig.platform, channelConfig(rig, { approvers: ["ana"] })])),
  };
  const asklist = [
    { pattern: "deploy", args: ["prod"], approvals: 2, approvers: ["sre"], notOwner: true },
    { pattern: "deploy", args: ["mine"], notOwner: true },
    { pattern: "deploy", args: ["all"], approvals: 3, approvers: ["sre"], notOwner: true },
  ];
  hub.writePolicy({ agents: { "*": { asklist } } });
  await serve();
});
afterAll(async () => {
  await hub.close();
  await Promise.all(rooms.map(({ rig }) => rig.close()));
  // The kill can make the daemon repeat an edit, or answer a press a second time.
  const faults = rooms.flatMap(({ rig }) => [...rig.rejected.map(({ why }) => why), ...rig.unhandled]);
  expect(faults.filter((why) => !/not modified|query is too old/.test(why))).toEqual([]);
});

const machine = async (name, owner) =>
  (await hub.machine(name, "--owner", owner)).program("deploy", 'echo "$1" >> ran');

function post({ env, stateDir, project }, command, fields = {}) {
  const client = new SaysoClient({ stateDir, url: hub.url, token: env.SAYSO_TOKEN, ca: env.SAYSO_CA });
  return client.ask({ command, cwd: project, path: env.PATH, ...fields });
}

const mentioned = (card) => card.mentions.map((mention) => mention.replace(/^\D*?(U\w+|\d+)>?$/, "$1"));

test("two people on two platforms, with one person's accounts counted once, and votes that survive a kill", async () => {
  const laptop = await machine("laptop", "cy");
  const running = laptop.start(["run", "-c", "deploy prod '@everyone @mallory <@400000000000000666> <@U00MALLORY>'"]);
  const { id } = await hub.firstPending();
  const cards = await Promise.all(rooms.map((room) => room.cardFor(id)));
  for (const [index, { rig }] of rooms.entries()) {
    expect(cards[index].text).toMatch(/main on laptop \(owner cy\).*Needs: 2 approvals from sre \(not the owner\)/s);
    expect(mentioned(cards[index])).toEqual([rig.users.alice, rig.users.bob].map(String));
  }

  const [telegram, slack, discord] = rooms;
  expect(await slack.press(cards[1], "Allow once", slack.rig.users.mallory)).toContain("cy is the owner");
  expect(await telegram.press(cards[0], "Allow once")).toContain("Your vote is counted");
  await hub.daemon.kill("SIGKILL");
  await serve();
  expect(await slack.press(cards[1], "Allow once")).toContain("You had already voted");
  expect((await hub.decide(id, "allow-once")).status).toBe(422);
  for (const [index, { rig }] of rooms.entries()) {
    await rig.waitFor(() => /Votes so far: ana\nStill needs: 1 approval/.test(cards[index].text));
    expect(mentioned(cards[index])).toEqual([String(rig.users.bob)]);
  }
  expect(laptop.read("ran")).toBeUndefined();

  await slack.press(cards[1], "Allow once", slack.rig.users.bob);
  expect([(await running.done).status, laptop.read("ran")]).toEqual([0, "prod\n"]);
  await discord.shows(cards[2], /Allowed once by bob.*Votes: ana, ben/s);
  expect(await laptop.cli(["run", "-c", "deploy all"])).toMatchObject({
    status: 77,
    stderr: expect.stringContaining("only 2 can vote; the owner is cy"),
  });
});

test("the hub's CLI cannot stand in for somebody other than the owner, but it can deny", async () => {
  const { id } = await post(await machine("bens", "ben"), "deploy mine");
  expect(await hub.cli(["approve", id, "once"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("(not the owner), and the CLI and the console do not show who uses them"),
  });
  expect((await hub.decide(id, "deny")).body.status).toBe("denied");
});

test("a grouped card is one machine's, and lists and grants name the machine", async () => {
  const boxes = { flood: await machine("flood", "ana"), calm: await machine("calm", "ben") };
  const names = Object.keys(boxes);
  const [, slack] = rooms;
  await inOneMoment(async () => {
    for (const n of range(7)) for (const name of names) await post(boxes[name], `deploy ${name}${n}`);
  });
  const groups = () => slack.messages.filter(({ text }) => /^\d+ requests from/.test(text));
  for (const [name, owner, other] of [
    ["flood", "ana", "calm"],
    ["calm", "ben", "flood"],
  ]) {
    const group = await waitFor(() => groups().find(({ text }) => text.includes(`main on ${name} (owner ${owner})`)));
    expect(group.text).not.toContain(other);
  }
  expect(slack.messages.some(({ text }) => text.includes("Grants hold only on calm"))).toBe(true);
  expect(await slack.type("/approve")).toMatch(/main on (calm \(owner ben\)|flood \(owner ana\)): deploy/);
  expect(await slack.type("/approve status")).toContain("main on calm (owner ben)");
});

test("the console's bursts never mix machines", async () => {
  const { port, secret } = await printedLink(hub.daemon);
  const call = async (path, body) => {
    const init = { method: "POST", headers: { authorization: `Bearer ${secret}` }, body: JSON.stringify(body) };
    return (await fetch(`http://127.0.0.1:${port}${path}`, init)).json();
  };
  const [left, right] = [await machine("left", "ana"), await machine("right", "ben")];
  const askThrice = async (ask) => {
    const ids = [];
    for (const n of range(3)) ids.push((await ask(`deploy together${n}`)).id);
    return ids;
  };
  const ofLeft = await askThrice((command) => post(left, command));
  const ofRight = await askThrice((command) => post(right, command));
  const ofHub = await askThrice((command) => hub.program("deploy").ask(command));

  const { bursts } = await call("/v1/cards", { limit: 1, filter: "together", known: {} });
  expect(bursts.map(({ asker, items }) => [asker, items.map(({ id }) => id)])).toEqual([
    ["main on left (ana)", ofLeft],
    ["main on right (ben)", ofRight],
    ["main", ofHub],
  ]);
  for (const others of [ofRight, ofHub]) {
    const { error } = await call("/v1/burst", { ids: [...ofLeft, ...others], decision: "allow-once" });
    expect(error.message).toContain("one agent on one machine");
  }
  expect(await call("/v1/burst", { ids: ofLeft, decision: "allow-once" })).toEqual({ decided: 3, late: 0, failed: 0 });
  expect((await hub.pending()).map(({ id }) => id)).toEqual(expect.arrayContaining([...ofRight, ...ofHub]));
});

test("a machine has one turn in a chat, however many agents it names", async () => {
  const [noisy, quiet] = [await machine("noisy", "ana"), await machine("quiet", "ben")];
  const [, slack] = rooms;
  // Slack is out of reach until every card waits, with the quiet machine's last.
  const outage = slack.rig.fail("post", { status: 429, times: Number.POSITIVE_INFINITY });
  for (const n of range(30)) await post(noisy, "deploy noise", { agent: `agent${n}` });
  const { id } = await post(quiet, "deploy quietly");
  outage.times = 0;
  const card = await slack.cardFor(id);
  const ahead = slack.messages.slice(0, slack.messages.indexOf(card));
  expect(ahead.filter(({ code }) => code.includes("deploy noise")).length).toBeLessThanOrEqual(2);
});
