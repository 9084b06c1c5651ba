import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { range } from "../../../support/range.js";
import { preload } from "../clock.js";
import { test } from "../own-daemon.js";
import { discord, slack, telegram } from "../platforms.js";
import { Room } from "../room.js";

describe.concurrent.each([
  { platform: telegram, count: 5, perMs: 1000 },
  { platform: slack, count: 4, perMs: 1000 },
  { platform: discord, count: 5, perMs: 5000 },
])("pacing on $platform.name", ({ platform, count, perMs }) => {
  test(`the card after the first ${count} waits its turn`, async ({ box, openRoom }) => {
    Object.assign(box.env, { NODE_OPTIONS: preload("held-uptime"), UPTIME_FILE: join(box.root, "uptime") });
    const setUptime = (ms: number) => writeFileSync(box.env.UPTIME_FILE, String(ms));
    setUptime(0);
    const chats = [platform.chat(0), platform.chat(1)];
    const agents = { elsewhere: { channels: { [platform.name]: { chats: [chats[1]] } } } };
    const room = await openRoom(platform, { chats }, () => ({ agents }));
    // Each has an agent of its own, since the cards of one would be grouped.
    for (const index of range(count)) await room.ask("deploy a", { agent: `a${index}` });

    setUptime(perMs - 1);
    const { id } = await room.answer("deploy a", { agent: "last" });
    // Another chat has limits of its own. Its cards are asked for later, so they show that this one had its chance.
    const elsewhere = new Room(box, room.rig, chats[1], "elsewhere");
    for (const command of ["deploy b", "deploy c"]) await elsewhere.ask(command);
    expect(room.messages).toHaveLength(count);

    setUptime(perMs);
    await room.cardFor(id);
  });
});
