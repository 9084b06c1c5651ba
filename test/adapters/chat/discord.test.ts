import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { say } from "../../../src/model/message.js";
import { bareChannel, CARD, channelWithCard } from "./bare-channel.js";
import { discord } from "./platforms.js";

/** Showing that something does not happen takes time: left alone, discord.js would try three times in this long. */
const QUIET_MS = 1500;

test("a cut is resumed without a new session, and a press made meanwhile arrives", async () => {
  const { rig, heard, card } = await channelWithCard(discord, { ackMs: 60_000 });
  rig.drop();
  expect(await rig.click(card, 0, rig.users.alice)).toMatchObject({ acked: true });
  await rig.waitFor(() => heard.connected.at(-1));
  expect(heard).toMatchObject({ connected: [false, true], lost: [] });
  expect(rig.stats).toMatchObject({ identifies: 1, resumes: 1 });
});

test.each([
  ["a dead gateway", undefined, "unavailable", 3],
  ["an ended session", "invalidate", "unavailable", 1],
  ["a token that was reset", 4004, "refused", 1],
])("%s is left to the core's backoff", async (_, how, fault, connections) => {
  const { rig, heard } = await channelWithCard(discord);
  rig.setGatewayDown(true);
  rig.drop(how);
  await rig.waitFor(() => heard.lost[0]);
  await sleep(QUIET_MS);
  expect(heard.lost).toMatchObject([{ fault }]);
  expect(rig.stats).toMatchObject({ connections, identifies: 1 });
});

test("stopping between a cut and its resumption leaves nothing that reconnects", async () => {
  const { rig, channel, inbox } = await channelWithCard(discord);
  const stopped = new Promise((resolve) => (inbox.connected = () => resolve(channel.stop())));
  rig.drop();
  await stopped;
  await sleep(QUIET_MS);
  expect(rig.stats.connections).toBe(1);
});

test("a gateway that is down at the start fails it after one try", async () => {
  const { rig, channel, inbox } = await bareChannel(discord);
  rig.setGatewayDown(true);
  await expect(channel.start(inbox)).rejects.toMatchObject({ fault: "unavailable" });
  await sleep(QUIET_MS);
  expect(rig.stats.connections).toBe(1);
});

test("the last of the day's sessions are not spent", async () => {
  const { rig, channel, inbox } = await bareChannel(discord, { sessionsLeft: 50 });
  await expect(channel.start(inbox)).rejects.toMatchObject({ fault: "rate-limited", retryAfterMs: 86_400_000 });
  expect(rig.stats.connections).toBe(0);
});

test("commands are registered once, beside the app's own", async () => {
  const { rig, channel, inbox } = await bareChannel(discord);
  rig.commands.push({ name: "ping", description: "Someone else's" });
  await channel.start(inbox);
  await channel.stop();
  await channel.start(inbox);
  expect(rig.commands.map(({ name }) => name)).toEqual(["ping", "approve", "deny"]);
  expect(rig.calls.filter(({ name }) => /^POST .*commands$/.test(name))).toHaveLength(2);
});

test("an endpoint URL, which would take every press, gets a warning", async () => {
  const { heard } = await channelWithCard(discord, { endpointUrl: "https://other.example/interactions" });
  expect(heard.warnings).toEqual([expect.stringContaining("Interactions Endpoint URL")]);
});

test("a post that landed before its 500 is not made twice", async () => {
  const { rig, channel, place } = await channelWithCard(discord);
  rig.fail("post", { commit: true });
  await expect(channel.post(place, CARD, "again")).rejects.toMatchObject({ fault: "unavailable" });
  const ref = await channel.post(place, CARD, "again");
  expect(rig.messages.slice(1).map(({ id }) => id)).toEqual([ref.id]);
});

test("a press whose ack fails is still decided", async () => {
  const { rig, heard, card } = await channelWithCard(discord, { ackMs: 0 });
  await rig.click(card, 0, rig.users.alice);
  await rig.waitFor(() => rig.rejected[0]);
  expect(heard).toMatchObject({ presses: [{ data: "k7m2pq once" }], lost: [], warnings: [] });
});

test("an edit adds the exact text, and drops an attachment that is no longer needed", async () => {
  const { channel, ref, card } = await channelWithCard(discord);
  const long = `\`\`\` ${"x".repeat(1000)}`;
  await channel.update(ref, { blocks: [{ kind: "code", text: long }] });
  expect(card).toMatchObject({ code: [long.replace("```", "‵‵‵")], files: [{ content: long }], buttons: [] });
  await channel.update(ref, say("Denied"));
  expect(card).toMatchObject({ text: "Denied", files: [] });
});

test("closed direct messages are refused with the remedy", async () => {
  const { rig, channel } = await channelWithCard(discord, { closedDms: ["400000000000000002"] });
  const place = await channel.locate({ kind: "user", id: rig.users.bob });
  await expect(channel.post(place, CARD, "direct")).rejects.toMatchObject({
    fault: "refused",
    message: expect.stringMatching(`to ${rig.users.bob} .*allow direct messages`),
  });
});

test.each([{ pasted: true }, { asText: true }])("the form that a card prints survives as %j", async (how) => {
  const { rig, heard, place } = await channelWithCard(discord);
  const { alice } = rig.users;
  await rig.say(`${place.verb} k7m2pq once`, alice, rig.dmOf(alice), how);
  expect(await rig.waitFor(() => heard.texts[0])).toMatchObject({ text: "/approve k7m2pq once" });
});

test("the SDK's own count of calls holds nothing up when the clock is set back", async () => {
  const { channel, ref, card } = await channelWithCard(discord);
  const realNow = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() - 3_600_000);
  onTestFinished(() => clock.mockRestore());
  // The SDK allows 50 calls in what it takes for one second.
  for (let count = 0; count < 60; count++) await channel.update(ref, say(`Edit ${count}`));
  expect(card.edits).toBe(60);
});

test("another bot's message is not heard", async () => {
  const { rig, heard } = await channelWithCard(discord);
  const { alice } = rig.users;
  await rig.say("approve k7m2pq", alice, rig.dmOf(alice), { bot: true });
  await rig.say("deny k7m2pq", alice, rig.dmOf(alice));
  await rig.waitFor(() => heard.texts[0]);
  expect(heard.texts).toMatchObject([{ text: "deny k7m2pq" }]);
});
