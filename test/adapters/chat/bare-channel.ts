import { onTestFinished } from "vitest";
import { channelsSchema, openChannel } from "../../../adapters/chat/platforms.js";
import { channelConfig } from "./platforms.js";

export const CARD = {
  blocks: [{ kind: "code", text: "uname -a" }],
  buttons: [[{ label: "Allow once", data: "k7m2pq once", tone: "go" }]],
};

/** An adapter on its rig with no core behind it, for what a daemon would hide. It has not been started. */
export async function bareChannel(platform, rigOptions = {}, config = (_rig) => ({})) {
  const rig = await platform.start(rigOptions);
  const channels = channelsSchema.parse({ [platform.name]: channelConfig(rig, config(rig)) });
  const channel = await openChannel(platform.name, channels);
  const heard = { presses: [], texts: [], connected: [], lost: [], warnings: [], conflicts: [] };
  const inbox = {
    /** Tests replace this to reply, or to be slow. */
    answer: async (_event) => undefined,
    press(press) {
      heard.presses.push(press);
      return inbox.answer(press);
    },
    text(text) {
      heard.texts.push(text);
      return inbox.answer(text);
    },
    posted: () => undefined,
    connected: (state) => heard.connected.push(state),
    lost: (error) => heard.lost.push(error),
    conflict: (message) => message && heard.conflicts.push(message),
    warn: (message) => heard.warnings.push(message),
  };
  onTestFinished(async () => {
    await channel.stop();
    await rig.close();
  });
  return { rig, channel, inbox, heard };
}

/** The same, started, with one card in the rig's chat. */
export async function channelWithCard(platform, rigOptions = {}, config = undefined) {
  const bare = await bareChannel(platform, rigOptions, config);
  const { rig, channel, inbox } = bare;
  await channel.start(inbox);
  await rig.ready();
  const place = await channel.locate({ kind: "chat", id: String(rig.chatId) });
  const ref = await channel.post(place, CARD, "first");
  return { ...bare, place, ref, card: rig.cards()[0] };
}
