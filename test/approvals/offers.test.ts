// What a pending request offers follows the policy, and no grant covers more than its card showed.
import { describe, expect, onTestFinished } from "vitest";
import { channelConfig, PLATFORMS, telegram } from "../adapters/chat/platforms.js";
import { labels, PATIENT, Room } from "../adapters/chat/room.js";
import { HubSandbox } from "../support/hub.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

const policy = (main: object) => ({ agents: { main } });
const ASKING = policy({ asklist: [{ pattern: "date", reason: "clocks matter" }] });
const offers = (box, id: string, count: number) => waitFor(async () => (await box.request(id)).always.length === count);

describe.for(PLATFORMS)("on $name", (platform) => {
  const withRooms = test.extend({
    rooms: async ({ box }, use) => {
      const chats = [platform.chat(0), platform.chat(1)];
      const rig = await platform.start({ ...PATIENT, chats });
      box.writeConfig({ channels: { [platform.name]: channelConfig(rig, { chats: chats.map(String) }) } });
      await box.serve();
      await use(chats.map((chat) => new Room(box, rig, chat)));
      await box.daemon.kill();
      await rig.close();
      expect([...rig.rejected, ...rig.unhandled]).toEqual([]);
    },
  });
  const alwaysOf = (card) => card.buttons.find(({ label }) => label === "Allow always");

  withRooms("every copy follows an ask rule both ways, and a stale button grants nothing", async ({ box, rooms }) => {
    const [room, other] = rooms;
    const { id, card } = await room.ask("date");
    const copies = [card, await other.cardFor(id)];
    const always = alwaysOf(card);
    box.writePolicy(ASKING);
    await room.rig.waitFor(() => copies.every(({ text }) => text.includes("clocks matter")));
    for (const copy of copies)
      expect([labels(copy), copy.text]).toEqual([
        ["Allow once", "Deny", "More…", "Details"],
        expect.not.stringMatching(/always/i),
      ]);
    expect(await room.press(card, always)).toMatch(/policy has changed.*nothing was granted/);
    expect([box.allowlist(), await room.status("date")]).toEqual([[], "pending"]);
    box.writePolicy({});
    await room.rig.waitFor(() => copies.every((copy) => alwaysOf(copy) && !copy.text.includes("clocks matter")));
    expect(await room.press(card, always)).toContain("Allowed always");
  });

  withRooms("neither an old button nor a typed word grants a wider offer", async ({ box, rooms: [room] }) => {
    box.writePolicy(policy({ allowlist: ["uname"] }));
    const { id, card } = await room.ask("date; uname");
    const old = alwaysOf(card);
    box.writePolicy({});
    await room.rig.waitFor(() => card.text.includes("uname with any arguments"));
    expect(await room.press(card, old)).toContain("has changed");
    expect(await room.type(`/approve ${id} always`)).toContain("v2");
    expect(box.allowlist()).toEqual([]);
    await room.press(card, "Allow always");
    expect(box.allowlist()).toHaveLength(2);
  });
});

test("a grant that comes right behind an ask rule is refused, as is one for next time", async ({ box, clock }) => {
  await clock.start();
  const expired = await box.ask("date -u");
  clock.skip("1d");
  await waitFor(async () => (await box.request(expired.id)).status === "expired");
  const pending = await box.ask("date");
  box.writePolicy(ASKING);
  for (const { id } of [pending, expired]) expect((await box.decide(id, "allow-always")).status).toBe(422);
  expect(box.allowlist()).toEqual([]);
});

test("sayso approve grants a wider offer only by its name", async ({ box }) => {
  await box.writePolicy(policy({ allowlist: ["uname"] })).serve();
  const { id } = await box.ask("date; uname");
  box.writePolicy({});
  await offers(box, id, 2);
  expect((await box.cli(["approve", id, "always"])).stderr).toContain("end your words with v2");
  expect(box.allowlist()).toEqual([]);
  expect((await box.cli(["approve", id, "always", "v2"])).stdout).toContain("allowed");
  expect(box.allowlist()).toHaveLength(2);
});

test("a new allow rule changes the reason, and leaves an offer that still serves", async ({ box, clock }) => {
  await clock.start();
  const { id } = await box.ask("date; uname");
  box.writePolicy(policy({ allowlist: ["date"] }));
  await waitFor(async () => !(await box.request(id)).why.includes("date"));
  expect((await box.decide(id, "allow-always")).status).toBe(200);
});

test("another machine's request follows the policy, also where that takes new facts", async () => {
  const hub = new HubSandbox();
  onTestFinished(() => hub.close());
  await hub.serveHub();
  (await hub.machine("laptop")).start(["run", "-c", "touch note.txt"]);
  const { id, always } = await hub.firstPending();
  hub.writePolicy(policy({ asklist: [{ writes: "~/elsewhere/**" }, { pattern: "touch" }] }));
  await offers(hub, id, 0);
  hub.writePolicy({});
  await offers(hub, id, always.length);
  await hub.decide(id, "allow-always");
  expect(hub.allowlist()).toMatchObject(always.map(() => ({ machine: "laptop" })));
});

test.for([
  ["an ask rule", ASKING],
  ["a rule that wants votes", policy({ asklist: [{ pattern: "date", approvals: 2 }] })],
  ["ask: always", policy({ ask: "always" })],
])("requests that %s stopped get an offer when it goes, and share its grant", async ([, stopping], { box, clock }) => {
  // Votes need people who could give them.
  const rig = await telegram.start(PATIENT);
  onTestFinished(() => rig.close());
  box.writeConfig({ channels: { telegram: channelConfig(rig) } }).writePolicy(stopping);
  await clock.start();
  const [first, second] = [await box.ask("date"), await box.ask("date -u")];
  box.writePolicy({});
  for (const { id } of [first, second]) await offers(box, id, 1);
  expect((await box.decide(first.id, "allow-always")).status).toBe(200);
  await waitFor(async () => (await box.request(second.id)).status === "allowed");
});

test("an edit's offer follows the policy too, and so does one that changed while the daemon was down", async ({
  box,
}) => {
  await box.serve();
  const { id } = await box.ask(undefined, { action: { type: "write", path: "a.txt", content: "" }, session: "s" });
  expect((await box.request(id)).decisions).toContain("allow-always");
  await box.daemon.kill();
  await box.writePolicy(policy({ asklist: [{ writes: "**/a.txt" }] })).serve();
  await offers(box, id, 0);
  expect(await box.request(id)).toMatchObject({
    decisions: ["allow-once", "deny"],
    why: expect.stringMatching(/ask rule/),
  });
});
