import { expect, test } from "vitest";
import { line, say } from "../../../src/model/message.js";
import { bareChannel, CARD, channelWithCard } from "./bare-channel.js";
import { telegram } from "./platforms.js";

const SEPARATE_BOT = { fault: "refused", message: expect.stringContaining("Make a separate bot") };

test("a bot with a webhook is refused, and keeps its webhook", async () => {
  const { rig, channel, inbox } = await bareChannel(telegram, { webhook: "https://other.example/hook" });
  await expect(channel.start(inbox)).rejects.toMatchObject(SEPARATE_BOT);
  expect(rig.webhook()).toBe("https://other.example/hook");
  expect(rig.calls.map(({ name }) => name)).toEqual(["getMe", "getWebhookInfo"]);
});

test("another program polling the token ends the connection with the remedy", async () => {
  const { rig, heard } = await channelWithCard(telegram);
  await fetch(`${rig.apiUrl}/bot${rig.token}/getUpdates`);
  expect(await rig.waitFor(() => heard.lost[0])).toMatchObject({ ...SEPARATE_BOT, fault: "contested" });
});

test("a slow update delays no other, and stays unconfirmed until it is handled", async () => {
  const { rig, inbox, heard, card } = await channelWithCard(telegram);
  let finish;
  inbox.answer = (event) => (event.text ? new Promise((resolve) => (finish = resolve)) : Promise.resolve(say("Done")));
  await rig.say("/approve", rig.users.alice);
  expect(await rig.click(card, 0, rig.users.bob)).toMatchObject({ acked: true, toast: "Done" });
  const polls = () => rig.calls.filter(({ name }) => name === "getUpdates").length;
  const before = polls();
  await rig.waitFor(() => polls() > before + 1);
  expect(rig.unconfirmed()).toBe(2);

  finish();
  await rig.waitFor(() => rig.unconfirmed() === 0);
  expect([heard.texts.length, heard.presses.length]).toEqual([1, 1]);
});

test("a long reply to a press is flattened into an alert", async () => {
  const { rig, inbox, card } = await channelWithCard(telegram);
  inbox.answer = async () => ({ blocks: [line("Not saved."), line("x".repeat(300))] });
  const ack = await rig.click(card, 0, rig.users.alice);
  expect(ack).toMatchObject({ alert: true, toast: `Not saved. ${"x".repeat(188)}…` });
});

test("commands for another bot and edits are not heard; anonymous admins are second-hand", async () => {
  const { rig, heard, place } = await channelWithCard(telegram, { privacyMode: false });
  const { alice } = rig.users;
  await rig.say("/approve@OtherBot k7m2pq", alice);
  await rig.say("/approve k7m2pq", alice, rig.chatId, { edited: true });
  await rig.say(`${place.verb.toUpperCase()} one`, alice, rig.chatId, { otherBotSpokeLast: true });
  await rig.say(`@${rig.username} approve two`, alice);
  await rig.say("/approve three", alice, rig.chatId, { anonymous: true });
  await rig.waitFor(() => heard.texts[2]);
  expect(heard.texts.map(({ text, secondHand }) => [text, secondHand])).toEqual([
    ["/APPROVE one", false],
    ["approve two", false],
    ["/approve three", true],
  ]);
});

test.each([":7", "/7", ":topic:7"])("CHAT%s is a topic, which gets cards and replies", async (suffix) => {
  const { rig, channel, inbox } = await channelWithCard(telegram);
  inbox.answer = async () => say("Nothing is pending");
  const place = await channel.locate({ kind: "chat", id: `${rig.chatId}${suffix}` });
  expect(place).toEqual({ chat: String(rig.chatId), thread: "7", verb: "/approve@ApprovalRigBot" });
  await channel.post(place, CARD, "topic");
  await rig.say("/approve", rig.users.alice, rig.chatId, { threadId: 7 });
  await rig.waitFor(() => rig.messages[2]);
  expect(rig.messages.map(({ threadId }) => threadId)).toEqual([undefined, 7, 7]);
});

test("a group that becomes a supergroup keeps working under its configured id", async () => {
  const { rig, channel, heard, place, ref: oldRef } = await channelWithCard(telegram, { chatId: -555 });
  rig.migrate(-555, -1001000000555);
  const ref = await channel.post(place, CARD, "after");
  const card = rig.messages[1];
  expect(card.chatId).toBe(-1001000000555);

  await rig.click(card, 0, rig.users.alice);
  expect(heard.presses).toMatchObject([{ chat: "-555", messageId: ref.id }]);
  await channel.update(ref, say("Allowed"));
  await expect(channel.update(oldRef, say("Expired"))).rejects.toMatchObject({ fault: "gone" });
  expect(card.text).toBe("Allowed");
  expect(heard.warnings).toEqual([expect.stringContaining("-1001000000555")]);
});

test("someone who has not started the bot is told how", async () => {
  const { rig, channel } = await channelWithCard(telegram, { started: [] });
  await expect(channel.locate({ kind: "user", id: String(rig.users.bob) })).rejects.toMatchObject({
    fault: "refused",
    message: expect.stringContaining("press Start"),
  });
});

test("a card for someone who has blocked the bot is refused with the cause", async () => {
  const { rig, channel } = await channelWithCard(telegram);
  const place = await channel.locate({ kind: "user", id: String(rig.users.bob) });
  rig.block(rig.users.bob);
  await expect(channel.post(place, CARD, "direct")).rejects.toMatchObject({
    fault: "refused",
    message: expect.stringContaining("blocked"),
  });
});
