import { expect, test } from "vitest";
import { say } from "../../../src/model/message.js";
import { bareChannel, CARD, channelWithCard } from "./bare-channel.js";
import { slack } from "./platforms.js";

const opens = (rig) => rig.calls.filter(({ name }) => name === "apps.connections.open").length;

test("a wrong app-level token names its key", async () => {
  const { channel, inbox } = await bareChannel(slack, {}, () => ({ appToken: "xapp-wrong" }));
  await expect(channel.start(inbox)).rejects.toMatchObject({
    fault: "refused",
    message: expect.stringContaining("channels.slack.appToken"),
  });
});

test("no press is missed while Slack replaces the socket", async () => {
  const { rig, heard, card } = await channelWithCard(slack);
  rig.fail("apps.connections.open", { status: 0, delayMs: 500 });
  rig.drop("refresh_requested");
  await rig.waitFor(() => opens(rig) === 2);
  expect(await rig.click(card, 0, rig.users.alice)).toMatchObject({ acked: true });
  await rig.ready();
  expect(await rig.click(card, 0, rig.users.bob)).toMatchObject({ acked: true });
  expect([heard.presses.length, heard.lost]).toEqual([2, []]);
});

test("a token revoked before a refresh ends the connection, not the process", async () => {
  const { rig, heard } = await channelWithCard(slack);
  rig.revokeTokens();
  rig.drop("refresh_requested");
  expect(await rig.waitFor(() => heard.lost[0])).toMatchObject({ fault: "refused" });
});

test("a renamed command is heard as /approve, and one of another name decides nothing", async () => {
  const commands = ["/sayso", "/sayso-deny"];
  const { rig, heard, place } = await channelWithCard(slack, { commands }, () => ({ command: "sayso" }));
  await rig.say("/sayso-deny k7m2pq", rig.users.alice);
  await rig.say("/sayso k7m2pq always", rig.users.alice);
  await rig.say("`/sayso k7m2pq once`", rig.users.alice);
  await rig.waitFor(() => heard.texts[1]);
  expect(place.verb).toBe("/sayso");
  expect(heard.texts.map(({ text }) => text)).toEqual(["/approve k7m2pq always", "`/approve k7m2pq once`"]);
  expect(heard.warnings).toEqual([expect.stringContaining("/sayso-deny")]);
});

test("both events for a mention have one id and the text as typed; an edit is not heard", async () => {
  const { rig, heard, card } = await channelWithCard(slack);
  await rig.say(slack.mention(rig, "approve k7m2pq"), rig.users.alice, rig.chatId, { edited: true });
  await slack.reply(rig, card, "deny see https://wiki.example/a?b&c", rig.users.alice);
  await rig.waitFor(() => heard.texts[1]);
  expect(heard.texts).toEqual([heard.texts[0], heard.texts[0]]);
  expect(heard.texts[0].text).toBe("deny see https://wiki.example/a?b&c");
});

test("an app with only chat:write and commands works, and is told which scope a file needs", async () => {
  const { rig, channel, heard, place } = await channelWithCard(slack, { scopes: ["chat:write", "commands"] });
  const { alice } = rig.users;
  const ref = await channel.post(await channel.locate({ kind: "user", id: alice }), CARD, "direct");
  await channel.update(ref, say("Allowed"));
  await rig.say("deny", alice, rig.dmOf(alice));
  expect(await rig.waitFor(() => heard.texts[0])).toMatchObject({ sender: { id: alice, name: alice } });
  expect(rig.rejected).toEqual([]);

  const upload = channel.post(place, { ...say("Whole"), file: { name: "command.txt", text: "x" } }, "file");
  await expect(upload).rejects.toMatchObject({ message: expect.stringContaining("files:write") });
});
