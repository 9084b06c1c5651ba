import { describe, expect, test } from "vitest";
import { PLATFORMS } from "../platforms.js";
import { labels, sharedDaemon } from "../room.js";

const MINUTE = 60_000;

/** What each decision covers, as the statuses of the same command, a like one, another, and the same elsewhere. */
const DECISIONS = [
  { button: "This session", words: "session", covers: ["allowed", "allowed", "pending", "pending"] },
  { button: "1 hour", words: "for 1h", covers: ["allowed", "allowed", "pending", "pending"], lastsMs: 60 * MINUTE },
  { button: "Only this exact command", words: "exact", covers: ["allowed", "pending", "pending", "allowed"] },
  {
    button: "Trust this session for 30 minutes",
    words: "trust 30m",
    covers: ["allowed", "allowed", "allowed", "pending"],
    lastsMs: 30 * MINUTE,
  },
];

describe.concurrent.each(PLATFORMS)("trust on $name", (platform) => {
  const nextRoom = sharedDaemon(platform, 15);
  const S1 = { session: "s1" };

  describe.each(["pressed", "typed"])("%s", (how) => {
    test.each(DECISIONS)("$button covers what it says", async ({ button, words, covers, lastsMs }) => {
      const room = nextRoom();
      const { id, card } = await room.ask("deploy staging --fast", S1);
      if (how === "pressed") await room.more(card);
      await (how === "pressed" ? room.press(card, button) : room.type(`/approve ${id} ${words}`));
      await room.shows(card, /✅.* by alice/);
      expect(await room.status("deploy staging --fast", S1)).toBe("allowed");

      expect([
        await room.status("deploy staging --fast", S1),
        await room.status("deploy staging notes.txt", S1),
        await room.status("uname -a", S1),
        await room.status("deploy staging --fast", { session: "s2" }),
      ]).toEqual(covers);
      const [{ grantedAt, expiresAt }] = room.box.allowlist(room.agent);
      expect(expiresAt && Date.parse(expiresAt) - Date.parse(grantedAt)).toBe(lastsMs);
    });
  });

  test("a card has three buttons and More, which shows only what is offered", async () => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy staging --fast");
    expect(labels(card)).toEqual(["Allow once", "Allow always", "Deny", "More…", "Details"]);
    await room.more(card);
    expect(labels(card).slice(3, -4)).toEqual(["1 hour", "Only this exact command"]);
    expect(await room.type(`/approve ${id} session`)).toContain("Nothing was decided");
    expect(await room.type(`/approve ${id} for ever`)).toContain("Nothing was decided");
    expect(await room.status("deploy staging --fast")).toBe("pending");
  });

  test("a cron job approved once for its session then runs unattended", async () => {
    const room = nextRoom();
    const job = ["run", "--agent", room.agent, "--session", "nightly", "--kind", "cron", "-c", "uname"];
    const first = room.box.cli(job);
    const card = await room.rig.waitFor(() => room.messages[0]);
    await room.more(card);
    await room.press(card, "This session");
    expect([await first, await room.box.cli(job)]).toMatchObject([{ status: 0 }, { status: 0 }]);
  });

  test("Undo takes the grant back, but not for a stranger", async () => {
    const room = nextRoom();
    const { card } = await room.ask("deploy staging");
    await room.press(card, "Allow always");
    await room.shows(card, /Allowed always/);
    expect(await room.status("deploy staging")).toBe("allowed");
    const [undo] = card.buttons;
    expect(await room.press(card, undo, room.rig.users.mallory)).toContain("not an approver");
    expect(room.box.allowlist(room.agent)).toHaveLength(1);

    expect(await room.press(card, undo, room.rig.users.bob)).toContain("Undone");
    expect(room.box.allowlist(room.agent)).toEqual([]);
    await room.rig.waitFor(() => /undone.* by bob/.test(card.text) && card.buttons.length === 0);
    expect(await room.press(card, undo)).toContain("already gone");
    expect(await room.status("deploy staging")).toBe("pending");
  });

  test("/approve rules lists a grant, and /approve revoke removes it", async () => {
    const room = nextRoom();
    const { card } = await room.ask("deploy staging");
    await room.press(card, "Allow always");
    expect(await room.status("deploy staging")).toBe("allowed");
    const listing = await room.type("/approve rules");
    expect(listing).toMatch(/deploy staging.*by alice/);
    const [rule] = listing.split(" ");

    expect(await room.type("/approve revoke nosuch")).toContain("no rule with that id");
    expect(await room.type(`/approve revoke ${rule}`, room.rig.users.mallory)).toContain("not an approver");
    expect(room.box.allowlist(room.agent)).toHaveLength(1);
    expect(await room.type(`/approve revoke ${rule}`)).toContain("Revoked");
    expect(await room.status("deploy staging")).toBe("pending");
  });

  test("a new grant settles the other cards that it covers", async () => {
    const room = nextRoom();
    const first = await room.ask("deploy staging --fast");
    const second = await room.ask("deploy staging notes.txt");
    await room.press(first.card, "Allow always");
    await room.shows(second.card, /Allowed.* by a new rule/);
  });
});
