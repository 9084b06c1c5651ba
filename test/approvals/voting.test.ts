// Votes on a single machine. The chat is Telegram, since the CLI does not show who uses it.
import { expect, onTestFinished } from "vitest";
import { test } from "../adapters/chat/own-daemon.js";
import { channelConfig, telegram } from "../adapters/chat/platforms.js";
import { labels, Room } from "../adapters/chat/room.js";
import { waitFor } from "../support/wait.js";

const asking = (...asklist) => ({
  agents: { "*": { asklist: asklist.map((rule) => ({ pattern: "deploy", ...rule })) } },
});
const peopleOf = ({ users }) => ({
  ana: { telegram: users.alice, groups: ["sre"] },
  ben: { telegram: users.bob, groups: ["sre"] },
  cy: { telegram: users.mallory, groups: ["leads"] },
});

function rewrite({ box, rig }, { channel, ...config }) {
  box.writeConfig({ people: peopleOf(rig), channels: { telegram: channelConfig(rig, channel) }, ...config });
}

test("the CLI adds no vote, and a rule that tightens holds for what was asked or allowed before", async ({
  openRoom,
}) => {
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig) }));
  const { box } = room;
  const [early, late] = [await room.ask("deploy early"), await room.ask("deploy late")];
  await box.decide(early.id, "allow-once");
  const always = late.card.buttons.find(({ label }) => label === "Allow always");

  box.writePolicy(asking({ approvals: 2 }));
  expect(await room.press(late.card, "Allow once")).toContain("Your vote is counted");
  expect(await box.cli(["approve", late.id, "once"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("the CLI and the console do not show who uses them; vote in a chat"),
  });
  expect(await room.answer("deploy early")).toMatchObject({
    status: "denied",
    reason: "it now needs 2 approvals besides",
  });
  expect(await room.press(late.card, always)).toContain("not offered");
  await waitFor(() => late.card.text.includes("Still needs: 1 approval"));
  expect(labels(late.card)).toEqual(["Allow once", "Deny", "More…", "Details"]);

  // This is what a grant that was cut short by a crash looks like.
  const grant = { pattern: "deploy", request: late.id, grantedBy: "alice (telegram:1001)" };
  box.writePolicy({ agents: { ...asking({ approvals: 2 }).agents, main: { allowlist: [grant] } } });
  expect(await room.answer("deploy late")).toMatchObject({ status: "pending", keyboard: false });
  await room.press(late.card, "Allow once", room.rig.users.bob);
  expect(await room.status("deploy late")).toBe("allowed");
  const votes = await box.audit("--outcome", "counted");
  expect(votes.map(({ event, who }) => [event, who.replace(/.*\(/, "(")])).toEqual([
    ["vote", "(telegram:1001)"],
    ["vote", `(telegram:${room.rig.users.bob})`],
  ]);
});

test("Allow all on a grouped card casts no vote, however new the rule is", async ({ box, openRoom, inOneMoment }) => {
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig) }));
  const ids = {};
  await inOneMoment(async () => {
    for (const name of ["a", "b", "c", "test", "stage", "prod"]) ids[name] = (await box.ask(`deploy ${name}`)).id;
  });
  const group = await waitFor(() => room.messages.find(({ text }) => text.startsWith("3 requests")));
  const [allowAll] = group.buttons;
  // One vote of the person who presses would be enough for either rule.
  const ruleFor = (name) => ({ args: [name], approvers: ["sre"] });
  box.writePolicy(asking(ruleFor("stage")));
  await waitFor(() => labels(group).includes("Allow all 2 once"));

  box.writePolicy(asking(ruleFor("stage"), ruleFor("prod")));
  expect(await room.press(group, allowAll)).toMatch(/Allowed once: 1 request. 2 must be voted on/);
  expect(await box.audit("--outcome", "counted")).toEqual([]);
  await waitFor(() => labels(group).join() === "Deny all,Open 2,Open 3");
  expect([await room.status("deploy test"), await room.status("deploy stage")]).toEqual(["allowed", "pending"]);
  await room.press(await room.cardFor(ids.prod), "Allow once");
  expect(await room.status("deploy prod")).toBe("allowed");
});

test("a command that has to make room for a first vote is sent whole", async ({ box, openRoom }) => {
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig) }));
  const command = `deploy ${"word ".repeat(595)}end`;
  const { id, card } = await room.ask(command);
  expect(card.code).toContain(command);
  // The chat is out of reach, so the first edit that it takes already shows the vote.
  const outage = room.rig.fail(/sendMessage|editMessageText/, { times: Number.POSITIVE_INFINITY });
  box.writePolicy(asking({ approvals: 2 }));
  await room.rig.click(card, "Allow once", room.rig.users.alice);
  await waitFor(async () => (await box.request(id)).votes?.length);
  outage.times = 0;
  await waitFor(() => card.text.includes("Votes so far"));
  expect(card.text).toContain("Only its start");
  expect(room.messages.some(({ code }) => code.includes(command))).toBe(true);
});

test("every rule needs its own votes, and those that it names need be no approvers", async ({ box, openRoom }) => {
  box.writePolicy(asking({ args: ["prod"], approvers: ["leads"] }, { args: ["prod"], approvals: 2 }));
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig), channel: { chats: undefined } }));
  const { alice, bob, mallory } = room.rig.users;
  const [anas, cys] = [alice, mallory].map((user) => new Room(box, room.rig, room.rig.dmOf(user)));
  const plain = await anas.ask("deploy staging");
  const { id, card } = await cys.ask("deploy prod");
  expect(await cys.type(`/approve ${plain.id}`, mallory)).toContain("not an approver");
  expect(await cys.type("/approve", mallory)).toMatch(new RegExp(`^${id} main: deploy prod · needs votes[^\n]*$`));

  await cys.press(card, "Allow once", mallory);
  expect(await anas.type(`/approve ${id}`)).toContain("still needs 1 approval.");
  await anas.type(`/deny ${id} not today`, bob, room.rig.dmOf(bob));
  expect(await room.answer("deploy prod")).toMatchObject({ status: "denied", reason: "not today" });
  await cys.shows(card, /Denied by bob.*Votes: cy, ana/s);
});

test("changes to people hold at once, and a broken config changes nothing", async ({ box, openRoom }) => {
  box.writePolicy(asking({ args: ["prod"], approvals: 2, approvers: ["sre", "leads"] }));
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig), channel: { approvers: ["sre"] } }));
  const { bob } = room.rig.users;
  const [voted, decided] = [await room.ask("deploy prod a"), await room.ask("deploy prod b")];
  for (const { card } of [voted, decided]) await room.press(card, "Allow once", bob);
  await room.press(decided.card, "Allow once");
  expect((await box.decide(voted.id, "allow-once")).body.error.message).toContain("the CLI and the console");

  box.writeConfig("{ broken");
  await box.daemon.waitForOutput(/config\.json:1:.*last good config stays/);
  const { ben: _, ...people } = peopleOf(room.rig);
  const plain = await room.ask("deploy staging");
  rewrite(room, { people, channel: { approvers: ["sre"], token: "1:other" }, requests: { timeout: "2h" } });
  expect(await room.press(plain.card, "Allow once", bob)).toContain("not an approver");
  await box.daemon.waitForOutput(/need a restart: channels\.telegram\.token"/);
  expect(await room.answer("deploy prod b")).toMatchObject({
    status: "denied",
    reason: expect.stringMatching(/now needs/),
  });
  await waitFor(() => /bob \(no longer counts\).*Still needs: 2 approvals/s.test(voted.card.text));
  const { createdAt, expiresAt } = await box.request((await box.ask("deploy new")).id);
  expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(7_200_000);

  rewrite(room, { people: { ana: people.ana }, channel: { approvers: ["ana"], chats: undefined } });
  await room.shows(voted.card, /Denied: it needs 2 approvals from leads or sre, but only 1 can vote/);
  await box.daemon.waitForOutput(/rule \w+ \(ask .* can never be satisfied/);
  await new Room(box, room.rig, room.rig.dmOf(room.rig.users.alice)).cardFor(plain.id);
});

test("a request goes on to the second group once, across a restart, and its rule still holds", async ({
  box,
  openRoom,
}) => {
  box.writePolicy(asking({ args: ["prod"], approvers: ["sre"] }));
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig) }));
  const { mallory } = room.rig.users;
  const [plain, strict] = [await room.ask("deploy staging"), await room.ask("deploy prod")];
  const quiet = await box.ask("deploy other", { agent: "quiet" });
  // Telegram may deliver this press again after the kill, so it is on the request that it could never decide.
  expect(await room.press(strict.card, "Allow once", mallory)).toContain("not an approver");

  await box.daemon.kill("SIGKILL");
  rewrite(room, { requests: { escalate: { after: "1s", to: ["leads"] } }, agents: { quiet: { escalate: "off" } } });
  await box.serve();
  const direct = new Room(box, room.rig, room.rig.dmOf(mallory));
  const [own] = [await direct.cardFor(plain.id), await direct.cardFor(strict.id)];
  const notice = await waitFor(() => room.messages.find(({ text }) => text.includes("passed on to cy")));
  expect(notice.mentions).toEqual([`tg://user?id=${mallory}`]);

  await box.daemon.kill("SIGKILL");
  await box.serve();
  await room.reaches("connected");
  await room.rig.click(own, "Allow once", mallory);
  await waitFor(async () => (await box.request(plain.id)).status === "allowed");
  expect(await room.press(strict.card, "Allow once", mallory)).toContain("your vote does not count");
  const escalated = (await box.audit()).filter(({ event }) => event === "escalation");
  expect(escalated.map(({ request }) => request)).toEqual([plain.id, strict.id]);
  expect(direct.cardsFor(quiet.id)).toEqual([]);
});

test("a rule that can never be satisfied is an error, and none of the CLI needs the tokens", async ({ box }) => {
  const people = { ana: { telegram: 1, groups: ["sre"] }, ben: { telegram: 2, groups: ["sre"] } };
  box.writeConfig({ people, channels: { telegram: { token: "${BOT_TOKEN}", approvers: ["ana"] } } });
  const add = (...flags) => box.cli(["rules", "add", "deploy", "--ask", ...flags]);
  expect((await add("--approvals", "3", "--approvers", "sre")).stderr).toMatch(/never be satisfied.*only 2 can vote/);
  expect((await add("--approvers", "sre,sr")).stderr).toContain('names sr, whom "people" lacks');
  expect((await add("--approvals", "2", "--approvers", "sre", "--not-owner")).stdout).toContain(
    "needing 2 approvals from sre (not the owner)",
  );
  expect((await box.cli(["check", "deploy"])).stdout).toContain("It needs 2 approvals from sre (not the owner).");
  expect((await box.cli(["machines", "add", "m", "--owner", "anna"])).stderr).toContain('"people" has no anna');
  expect((await box.cli(["machines", "add", "m", "--owner", "ana"])).status).toBe(0);

  box.writeConfig({ people });
  const { findings } = JSON.parse((await box.cli(["doctor", "--json"])).stdout);
  expect(findings.find(({ area }) => area === "rules")).toMatchObject({
    level: "problem",
    message: expect.stringContaining("cards reach no account of ana or ben"),
  });
  await box.serve();
  expect(await box.ask("deploy")).toMatchObject({
    status: "denied",
    reason: expect.stringContaining("nobody can vote"),
  });
});

test("a rule that one route has too few approvers for is added with a warning, which doctor repeats", async ({
  box,
}) => {
  const people = { ana: { telegram: 1 }, ben: { telegram: 2, groups: ["payments"] } };
  const routes = [{ owner: "payments", channels: { telegram: { approvers: ["payments"] } } }];
  const channel = { token: "${BOT_TOKEN}", approvers: ["ana", "ben"] };
  box.writeConfig({ people, routes, channels: { telegram: channel } });
  const add = (...flags) => box.cli(["rules", "add", "deploy", "--ask", "--approvals", "2", ...flags]);
  expect((await add("--approvers", "ana,ben")).stderr).not.toContain("always denies");
  const shortfall = expect.stringMatching(/always denies on ben's machines.*only 1 can vote/);
  expect(await add()).toMatchObject({ status: 0, stderr: shortfall });

  const rig = await telegram.start();
  onTestFinished(() => rig.close());
  box.writeConfig({ people, routes, channels: { telegram: { ...channel, token: rig.token, apiUrl: rig.apiUrl } } });
  const { findings } = JSON.parse((await box.cli(["doctor", "--json"])).stdout);
  expect(findings.filter(({ area }) => area === "rules")).toMatchObject([{ level: "warning", message: shortfall }]);
});

test("a card goes out although Telegram cannot mention one of its people", async ({ box, openRoom }) => {
  box.writePolicy(asking({ approvers: ["sre"] }));
  const room = await openRoom(telegram, { started: [1001] }, (rig) => ({ people: peopleOf(rig) }));
  const { card } = await room.ask("deploy prod");
  expect([card.text, card.mentions]).toEqual([expect.stringContaining("Waiting for: ana, ben"), []]);
  await box.daemon.waitForOutput(/without its mentions/);
});

test("a corrected command still needs its votes, and a mere voter can name none", async ({ openRoom }) => {
  const room = await openRoom(telegram, {}, (rig) => ({ people: peopleOf(rig) }));
  room.box.writePolicy(asking({ approvers: ["leads"] }));
  const { id } = await room.ask("deploy a");
  const { mallory } = room.rig.users;
  expect(await room.type(`/approve ${id} instead touch b`, mallory)).toContain("only an approver for this agent");
  await room.type(`/approve ${id} instead deploy b`);
  expect([await room.status("deploy a"), await room.status("deploy b")]).toEqual(["denied", "pending"]);
});
