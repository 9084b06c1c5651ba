import { describe, expect } from "vitest";
import { test } from "../own-daemon.js";
import { PLATFORMS } from "../platforms.js";
import { labels, Room } from "../room.js";

describe.concurrent.each(PLATFORMS)("routing on $name", (platform) => {
  const chats = [platform.chat(0), platform.chat(1)];

  test("without chats, each approver gets a copy, and every copy shows the outcome or expiry", async ({
    openRoom,
    inOneMoment,
  }) => {
    const { box, rig } = await openRoom(platform, {}, () => ({
      channel: { chats: undefined },
      agents: { hasty: { timeout: "8s" } },
    }));
    const { alice, bob } = rig.users;
    const rooms = [alice, bob].map((user) => new Room(box, rig, rig.dmOf(user)));
    const copiesOf = ({ id }) => Promise.all(rooms.map((room) => room.cardFor(id)));
    const unanswered = await inOneMoment(async () => copiesOf(await box.ask("deploy b", { agent: "hasty" })));
    const answered = await copiesOf(await box.ask("deploy a"));

    await rooms[1].replyTo(() => platform.reply(rig, answered[1], "once", bob));
    for (const card of answered) await rooms[0].shows(card, /Allowed once by bob/);
    await rig.waitFor(() => unanswered.every((card) => /Expired/.test(card.text)));
    for (const card of unanswered) expect(labels(card)).toEqual(["Allow always", "More…"]);
    expect([...rig.rejected, ...rig.unhandled]).toEqual([]);
  });

  test("a chat that is listed twice gets one card", async ({ openRoom }) => {
    const room = await openRoom(platform, {}, ({ chatId, users, dmOf }) => ({
      channel: {
        chats: [chatId, String(chatId), dmOf(users.alice), ...(platform.name === "slack" ? [users.alice] : [])],
      },
    }));
    const direct = new Room(room.box, room.rig, room.rig.dmOf(room.rig.users.alice));
    const { id, card } = await room.ask("deploy a");
    await direct.press(await direct.cardFor(id), "Deny");
    await room.shows(card, /Denied/);
    expect(room.rig.messages.filter(({ code }) => code.includes("deploy a"))).toHaveLength(2);
  });

  test("one agent's approver can neither see nor decide another's", async ({ openRoom }) => {
    const main = await openRoom(platform, { chats }, ({ users }) => ({
      channel: { approvers: [users.alice] },
      agents: { billing: { channels: { [platform.name]: { chats: [chats[1]], approvers: [users.bob] } } } },
    }));
    const { box, rig } = main;
    const { alice, bob } = rig.users;
    const billing = new Room(box, rig, chats[1], "billing");
    const ours = await main.ask("deploy site");
    const theirs = await billing.ask("deploy invoices");

    expect(await billing.press(theirs.card, "Allow once", alice)).toContain("no request with that id");
    expect(await main.type(`/approve ${theirs.id}`, alice)).toContain("no request with that id");
    expect(await main.press(ours.card, "Allow once", bob)).toContain("no request with that id");
    expect(await main.type("/approve", alice, rig.dmOf(alice))).toContain(ours.id);
    expect(await box.pending()).toHaveLength(2);

    await billing.press(theirs.card, "Allow always", bob);
    const [rule] = (await billing.type("/approve rules", bob)).split(" ");
    await main.type("/approve rules", alice, rig.dmOf(alice));
    expect(await main.type(`/approve revoke ${rule}`, alice)).toContain("no rule with that id");
    expect(box.allowlist("billing")).toHaveLength(1);
    const seenByAlice = rig.messages.filter(({ chatId }) => chatId !== billing.chat);
    expect(JSON.stringify(seenByAlice)).not.toContain("invoices");
  });

  test("a reply in a group keeps to that group's agents, also for an approver of all", async ({ openRoom }) => {
    const main = await openRoom(platform, { chats }, () => ({
      agents: { billing: { channels: { [platform.name]: { chats: [chats[1]] } } } },
    }));
    const billing = new Room(main.box, main.rig, chats[1], "billing");
    const { id, card } = await billing.ask("deploy invoices");
    expect(await main.type("/approve")).toBe("Nothing is pending.");
    main.box.writePolicy({ agents: { billing: { denylist: ["deploy invoices"] } } });
    await billing.shows(card, /Denied by a new rule.*invoices/);

    expect(await main.type(`/approve ${id}`)).toBe(`Too late, already denied: ${id}`);
    expect(await main.type("/approve rules")).not.toContain("invoices");
    expect(await billing.type(`/approve ${id}`)).toMatch(/Too late.*invoices/);
  });

  test("text in a chat that is not configured decides nothing", async ({ openRoom }) => {
    const room = await openRoom(platform, { chats });
    const { id } = await room.ask("deploy a");
    expect(await room.type(`/approve ${id}`, room.rig.users.alice, chats[1])).toContain("no answers in this chat");
    expect(await room.status("deploy a")).toBe("pending");
  });
});
