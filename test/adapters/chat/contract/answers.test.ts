import { describe, expect, test } from "vitest";
import { PLATFORMS } from "../platforms.js";
import { labels, sharedDaemon } from "../room.js";

describe.concurrent.each(PLATFORMS)("answering on $name", (platform) => {
  const nextRoom = sharedDaemon(platform, 20);

  test("Allow always runs the waiting command, and it is not asked about again", async () => {
    const room = nextRoom();
    const run = () => room.box.cli(["run", "--agent", room.agent, "-c", "uname -s"]);
    const waiting = run();
    const card = await room.rig.waitFor(() => room.messages[0]);
    expect(card.code[0]).toBe("uname -s");
    expect(labels(card).slice(0, 3)).toEqual(["Allow once", "Allow always", "Deny"]);

    expect(await room.press(card, "Allow always")).toContain("Allowed always");
    expect(room.box.allowlist(room.agent)).toMatchObject([
      { name: "uname", grantedBy: expect.stringMatching(/alice/) },
    ]);
    expect(await waiting).toMatchObject({ status: 0, stdout: expect.stringMatching(/Linux|Darwin/) });
    await room.shows(card, /Allowed always by alice/);
    expect(await run()).toMatchObject({ status: 0 });
    expect(room.messages.filter(({ code }) => code.includes("uname -s"))).toEqual([card]);
  });

  test("the same command sent ten times makes one card, and once permits one run", async () => {
    const room = nextRoom();
    const answers = await Promise.all(Array.from({ length: 10 }, () => room.answer("deploy a")));
    const card = await room.cardFor(answers[0].id);
    await room.press(card, "Allow once");
    await room.shows(card, /Allowed once/);
    expect(room.messages.filter(({ code }) => code.includes("deploy a"))).toEqual([card]);
    expect([await room.status("deploy a"), await room.status("deploy a")]).toEqual(["allowed", "pending"]);
  });

  test("a stale button is told privately who decided what, and changes nothing", async () => {
    const room = nextRoom();
    const { bob } = room.rig.users;
    const { card } = await room.ask("deploy a");
    const [, always] = card.buttons;
    await room.press(card, "Deny");
    await room.shows(card, /Denied by alice/);

    const told = await room.press(card, always, bob);
    expect(told).toMatch(/Too late.*Denied by alice/);
    expect(room.rig.privateTo(bob)).toContain(told);
    await room.shows(card, /Denied by alice/);
    expect(await room.status("deploy a")).toBe("denied");
    expect(room.box.allowlist(room.agent)).toEqual([]);
  });

  test("of two answers at once, one wins and the card shows that one", async () => {
    const room = nextRoom();
    const { alice, bob } = room.rig.users;
    const { card } = await room.ask("deploy a");
    await Promise.all([room.rig.click(card, "Deny", bob), room.rig.click(card, "Allow once", alice)]);
    const status = await room.status("deploy a", { wait: 60 });
    await room.shows(card, status === "allowed" ? /Allowed once by alice/ : /Denied by bob/);
  });

  test("the line in Details works as shown, in another configured chat too", async () => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy a");
    const [, shown] = new RegExp(`Type (.+ ${id} once)`).exec(await room.press(card, "Details"));
    expect(await room.type(shown, room.rig.users.bob, room.rig.chatId)).toContain("Allowed once");
    await room.shows(card, /Allowed once by bob/);
    expect(await room.status("deploy a")).toBe("allowed");
  });

  test.each([
    ["in capitals, decision first", (id) => `/approve ALWAYS ${id.toUpperCase()}`, /Allowed always/],
    ["with a phone's dash and backticks", (id) => `/approve \`${id}\` allow—once`, /Allowed once/],
    ["as an id alone", (id) => `/approve ${id}`, /Allowed once/],
    ["as /deny", (id) => `/deny ${id} not today`, /Denied/],
    ["to the bot by name", (id, rig) => platform.mention(rig, `approve ${id} reject`), /Denied/],
  ])("a decision typed %s", async (_, text, outcome) => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy a");
    expect(await room.type(text(id, room.rig))).toMatch(outcome);
    await room.shows(card, outcome);
  });

  test("a decision in a direct message needs no slash command", async () => {
    const room = nextRoom();
    const { bob } = room.rig.users;
    const { id, card } = await room.ask("deploy a");
    await room.type(`!approve ${id} once`, bob, room.rig.dmOf(bob));
    await room.shows(card, /Allowed once by bob/);
  });

  test.each([
    ["without the id", () => "deny use staging & <retry>"],
    ["with the id", (id) => `approve ${id} deny use staging & <retry>`],
  ])("a reply to the card %s denies, and the agent and the audit trail get the reason", async (_, words) => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy a");
    await room.replyTo(() => platform.reply(room.rig, card, words(id), room.rig.users.alice));
    await room.shows(card, /Denied by alice/);
    expect(await room.answer("deploy a")).toMatchObject({
      status: "denied",
      message: expect.stringContaining("use staging & <retry>"),
    });
    expect(JSON.stringify(await room.box.audit("--agent", room.agent))).toContain("use staging & <retry>");
  });

  test("unclear text gets a usage line, /approve lists, and neither decides", async () => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy a");
    for (const words of ["always for 1h", "once but be careful", "maybe"]) {
      expect(await room.type(`/approve ${id} ${words}`)).toContain("Usage");
    }
    expect(await room.type("/approve")).toMatch(new RegExp(`${id}.*deploy a`));
    expect(await room.status("deploy a")).toBe("pending");
    expect([card.edits, room.box.allowlist(room.agent)]).toEqual([0, []]);
  });

  test("a stranger's press and text, and second-hand text, decide nothing, are told so, and are audited", async () => {
    const room = nextRoom();
    const { rig } = room;
    const { alice, mallory } = rig.users;
    const { id, card } = await room.ask("deploy a");
    const told = await room.press(card, "Allow always", mallory);
    expect(told).toContain("not an approver");
    expect(rig.privateTo(mallory)).toContain(told);
    expect(await room.type(`/approve ${id} always`, mallory)).toContain("not an approver");
    const forward = () => platform.secondHand(rig, `/approve ${id} always`, alice);
    expect(await room.replyTo(forward, rig.dmOf(alice))).toContain("decides nothing");

    expect([await room.status("deploy a"), card.edits]).toEqual(["pending", 0]);
    const refusals = async () => (await room.box.audit("--agent", room.agent)).filter((e) => e.outcome === "refused");
    await rig.waitFor(async () => (await refusals()).length === 3);
  });

  test("a withdrawn request's card says so", async () => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy a");
    await room.box.call("agent", "DELETE", `/v1/requests/${id}`);
    await room.shows(card, /Withdrawn/);
  });
});
