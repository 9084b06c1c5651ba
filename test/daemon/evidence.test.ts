import { expect } from "vitest";
import { changesBetween, statementsOf } from "../../src/people/config-changes.js";
import { channelConfig } from "../adapters/chat/platforms.js";
import { PATIENT } from "../adapters/chat/room.js";
import { test as withClock } from "../approvals/clocked.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { waitFor } from "../support/wait.js";

const AUDITORS = "-100777";

const test = withClock.extend({
  rig: async ({ box }, use) => {
    const rig = await startTelegram({ ...PATIENT, chats: ["-100555", AUDITORS] });
    await use(rig);
    await box.daemon?.kill();
    await rig.close();
  },
});

const entries = async (box) => (await box.call("operator", "GET", "/v1/audit")).body.entries.toReversed();

test("the hash is posted once a day across restarts, and checks the trail", async ({ rig, box, clock }) => {
  box.writeConfig({ channels: { telegram: channelConfig(rig) }, audit: { dailyHash: { telegram: [AUDITORS] } } });
  // It is noon, so that no day ends during the test.
  clock.setError(new Date().setUTCHours(12) - Date.now());
  await clock.start();
  await rig.waitFor(() => rig.messages[0]);
  await clock.start();
  await box.decide((await box.ask("date")).id, "deny");
  clock.skip("1d");
  const posted = () => rig.messages.filter(({ text }) => text.includes("--against"));
  await rig.waitFor(() => posted()[1]);
  await waitFor(async () => (await entries(box)).at(-1).event === "hash");
  expect((await entries(box)).filter(({ event }) => event === "hash")).toHaveLength(2);
  for (const { chatId, text } of posted()) {
    const { status } = await box.cli(["audit", "verify", "--against", /\d+:[\da-f]{64}/.exec(text)[0]]);
    expect([String(chatId), status]).toEqual([AUDITORS, 0]);
  }
});

test("a daily hash with nowhere to go is refused", async ({ box }) => {
  const { status, stderr } = await box.writeConfig({ audit: { dailyHash: { slack: ["C1"] } } }).cli(["serve"]);
  expect([status, stderr]).toEqual([78, expect.stringMatching(/dailyHash.*not set up/)]);
});

test("changes to people and routing are audited, also those made while no daemon ran", async ({ rig, box }) => {
  const { alice, bob } = rig.users;
  const configure = (people, telegram, rest = {}) =>
    box.writeConfig({ people, channels: { telegram: { ...channelConfig(rig), ...telegram } }, ...rest });
  let seen = 0;
  const news = async () => {
    const fresh = await waitFor(async () => {
      const all = await entries(box);
      return all.length > seen && all.slice(seen);
    });
    seen += fresh.length;
    expect(JSON.stringify(fresh)).not.toMatch(new RegExp(`${rig.token}|hush`));
    return fresh.map(({ event, outcome, agent, why }) => [event, outcome, agent, why].filter(Boolean).join(": "));
  };
  const ana = { telegram: alice };
  await configure({ ana }, { approvers: ["ana"], chats: ["-100555"] })
    .writePolicy({})
    .serve();
  expect(await news()).toEqual([
    "people: added: the person ana",
    `people: added: ana has the telegram account ${alice}`,
    `routing: added: ana (telegram ${alice}) may decide`,
    "routing: added: cards go to the telegram chat -100555",
  ]);

  configure({ ana: { ...ana, groups: ["sre"] } }, { approvers: ["ana"], chats: [AUDITORS] });
  expect(await news()).toEqual([
    "routing: removed: cards go to the telegram chat -100555",
    "people: added: ana is in the group sre",
    `routing: added: cards go to the telegram chat ${AUDITORS}`,
  ]);

  await box.daemon.kill("SIGTERM");
  const resume = { webhook: "http://127.0.0.1:1/hush", secret: "hush" };
  const routes = [{ machine: "prod-*", channels: { telegram: { approvers: ["ana"] } } }];
  const agents = { deploy: { resume, channels: { telegram: { approvers: [bob] } } } };
  await configure({ ana }, { approvers: ["ana"], chats: [AUDITORS] }, { agents, routes }).serve();
  expect(await news()).toEqual([
    "people: removed: ana is in the group sre",
    `routing: added: for machine prod-*, ana (telegram ${alice}) may decide`,
    `routing: added: for machine prod-*, cards go to ana (telegram ${alice})`,
    "routing: added: the routes are, in order: machine prod-*",
    `routing: added: deploy: telegram ${bob} may decide`,
    `routing: added: deploy: cards go to telegram ${bob}`,
  ]);
});

test("who may add a machine, and which CI runs may ask, are audited as people", () => {
  const people = { ana: { groups: ["sre"] }, ben: {} };
  const issuer = {
    url: "https://ci.example.test/",
    machine: "ci",
    audience: "hub",
    match: { repository: "acme/shop" },
  };
  const changes = (before: object, after: object) =>
    changesBetween(statementsOf({ people, hub: before }), statementsOf({ people, hub: after })).map(
      ({ event, outcome, why }) => `${event}: ${outcome}: ${why}`,
    );
  expect(changes({ enrol: ["ben"] }, { enrol: ["sre"], issuers: [issuer] })).toEqual([
    "people: removed: ben may take on a machine by its code",
    "people: added: ana may take on a machine by its code",
    'people: added: CI runs of https://ci.example.test may ask as the machine ci, with {"audience":"hub","match":{"repository":"acme/shop"}}',
  ]);
  const edits = [
    { match: { repository: "acme/*" } },
    { audience: "other" },
    { agents: ["deploy"] },
    { machine: "prod" },
  ];
  for (const edit of edits)
    expect(changes({ issuers: [issuer] }, { issuers: [{ ...issuer, ...edit }] })).toHaveLength(2);
});

test("a purpose is in the trail and its exports, masked, whoever gave the verdict", async ({ box }) => {
  await box.writePolicy({ agents: { main: { allowlist: ["uname"], denylist: ["id"] } } }).serve();
  const purpose = "=release with TOKEN=abc123def456";
  for (const command of ["uname", "id"]) await box.ask(command, { purpose });
  await box.decide((await box.ask("date", { purpose })).id, "deny");
  await box.cli(["rules", "add", "true"]);
  const masked = "=release with TOKEN=***";
  const ofCommands = (await entries(box)).filter(({ command }) => command);
  expect(ofCommands.map((entry) => entry.purpose)).toEqual([masked, masked, masked, masked]);
  expect(await box.audit("--search", "release")).toHaveLength(4);
  expect((await box.cli(["audit", "--csv"])).stdout).toContain(`,"'${masked}"\r\n`);
  expect((await box.cli(["audit"])).stdout).toContain(`agent claims: ${masked}`);
  expect((await box.cli(["audit", "verify"])).status).toBe(0);
});
