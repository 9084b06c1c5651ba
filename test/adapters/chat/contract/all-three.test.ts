import { expect } from "vitest";
import { test } from "../own-daemon.js";
import { channelConfig, PLATFORMS } from "../platforms.js";
import { Room, serveChannels } from "../room.js";

async function connectAll(box, startRig, config = {}) {
  const rigs = await Promise.all(PLATFORMS.map((platform) => startRig(platform)));
  await serveChannels(box, Object.fromEntries(rigs.map((rig) => [rig.platform, channelConfig(rig)])), config);
  const rooms = rigs.map((rig) => new Room(box, rig));
  for (const room of rooms) await room.reaches("connected");
  return rooms;
}

const copiesOf = (rooms, { id }) => Promise.all(rooms.map((room) => room.cardFor(id)));

test("one press updates all three cards, and files upload with every SDK loaded", async ({ box, startRig }) => {
  const rooms = await connectAll(box, startRig);
  for (const [index, room] of rooms.entries()) {
    const cards = await copiesOf(rooms, await box.ask(`deploy from-${room.rig.platform}`));
    await room.press(cards[index], "Allow once");
    for (const card of cards) await room.shows(card, /Allowed once by alice/);
  }

  const command = `deploy ${"x".repeat(60_000)}; touch tail`;
  await copiesOf(rooms, await box.ask(command));
  for (const { rig } of rooms) {
    expect(rig.messages.at(-2).files).toMatchObject([{ content: command }]);
    expect([...rig.rejected, ...rig.unhandled]).toEqual([]);
  }
});

test("a stalled platform holds up no other, and only the session that asked resumes", async ({ box, startRig }) => {
  box.program("wake", 'echo "$*" >> woken');
  const resume = { command: [`${box.bin}/wake`, "{session}", "{id}", "{status}"] };
  const [telegram, slack, discord] = await connectAll(box, startRig, { agents: { main: { resume } } });
  const stall = slack.rig.fail("post", { status: 429, retryAfter: 3600 });
  const parked = { resume: "decision", sessionDir: box.project };
  await box.ask("deploy other", { session: "S2", ...parked });
  const { id } = await box.ask("deploy a", { session: "S1", ...parked });
  const cards = await copiesOf([telegram, discord], { id });

  await discord.press(cards[1], "Allow once");
  await telegram.shows(cards[0], /Allowed once by alice/);
  expect(await discord.rig.waitFor(() => box.read("woken"))).toBe(`S1 ${id} allowed\n`);
  expect([stall.times, slack.messages]).toEqual([0, []]);
});
