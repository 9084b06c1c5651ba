import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { say } from "../../../src/model/message.js";
import { bareChannel, CARD, channelWithCard } from "./bare-channel.js";
import { PLATFORMS } from "./platforms.js";

describe.each(PLATFORMS)("the $name channel", (platform) => {
  test.each([
    [{ status: 500 }, { fault: "unavailable" }],
    [{ status: "reset" }, { fault: "unavailable" }],
    [
      { status: 429, retryAfter: 7 },
      { fault: "rate-limited", retryAfterMs: expect.closeTo(7000, -3) },
    ],
  ])("makes one attempt, and reports %j without the token", async (injected, expected) => {
    const { rig, channel, place } = await channelWithCard(platform);
    const fault = rig.fail("post", { ...injected, times: 5 });
    const error = await channel.post(place, CARD, "second").catch((error) => error);
    expect(error).toMatchObject(expected);
    expect(fault.times).toBe(4);
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain(rig.token);
  });

  test("takes an update that changes nothing, and reports a deleted card as gone", async () => {
    const { rig, channel, ref, card } = await channelWithCard(platform);
    await channel.update(ref, CARD);
    rig.remove(card);
    await expect(channel.update(ref, say("Denied"))).rejects.toMatchObject({ fault: "gone" });
  });

  test("names a pressed or answered card as it did when posting it", async () => {
    const { rig, heard, ref, card } = await channelWithCard(platform);
    await rig.click(card, 0, rig.users.alice);
    await platform.reply(rig, card, "deny a < b & c", rig.users.bob);
    await rig.waitFor(() => heard.texts[0]);
    const from = (name) => ({ sender: { id: String(rig.users[name]), name }, chat: ref.chat, direct: false });
    expect(heard.presses).toMatchObject([{ ...from("alice"), messageId: ref.id, data: "k7m2pq once" }]);
    expect(heard.texts[0]).toMatchObject({ ...from("bob"), replyTo: ref.id, text: "deny a < b & c" });
  });

  test("acknowledges a press in time while the core is slow, and still delivers its reply", async () => {
    const { rig, inbox, card } = await channelWithCard(platform);
    let finish;
    inbox.answer = () => new Promise((resolve) => (finish = resolve));
    expect(await rig.click(card, 0, rig.users.alice)).toMatchObject({ acked: true });
    finish(say("The grant was not saved"));
    await rig.waitFor(() => rig.messages.some(({ text }) => text === "The grant was not saved"));
    expect(card.edits).toBe(0);
    expect(rig.rejected).toEqual([]);
  });

  test("does not pass on people talking in a group", async () => {
    const { rig, heard } = await channelWithCard(platform, { privacyMode: false });
    await rig.say("approve k7m2pq? I would not", rig.users.alice);
    await rig.say("deny k7m2pq", rig.users.alice, rig.dmOf(rig.users.alice));
    await rig.waitFor(() => heard.texts[0]);
    expect(heard.texts).toMatchObject([{ text: "deny k7m2pq", direct: true }]);
  });

  test("uploads a file", async () => {
    const { rig, channel, place } = await channelWithCard(platform);
    await channel.post(place, { ...say("The whole command"), file: { name: "command.txt", text: "é 😀\n" } }, "file");
    expect(rig.messages[1]).toMatchObject({
      text: "The whole command",
      files: [{ name: "command.txt", content: "é 😀\n" }],
    });
  });

  test("refuses a name where an id belongs, without asking the platform", async () => {
    const { rig, channel } = await bareChannel(platform);
    await expect(channel.locate({ kind: "user", id: "@alice" })).rejects.toMatchObject({ fault: "refused" });
    expect(rig.calls).toEqual([]);
  });

  test("can be stopped twice and while starting, and then started again", async () => {
    const { rig, channel, inbox, heard } = await bareChannel(platform);
    await channel.stop();
    const starting = channel.start(inbox).catch((error) => error);
    await Promise.all([channel.stop(), channel.stop()]);
    expect(await starting).toMatchObject({ fault: "unavailable" });

    await channel.start(inbox);
    await rig.say("hello", rig.users.alice, rig.dmOf(rig.users.alice));
    await rig.waitFor(() => heard.texts[0]);
    expect(heard).toMatchObject({ texts: [{ text: "hello" }], lost: [] });
  });
});
