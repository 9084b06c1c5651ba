import type { Platform } from "../platform.js";
import { PASTED_APPROVE } from "./command-form.js";
import type { DiscordConfig } from "./config.js";

/** View Channel, Send Messages, Attach Files, Read Message History and Send Messages in Threads. */
const PERMISSIONS = 2 ** 10 + 2 ** 11 + 2 ** 15 + 2 ** 16 + 2 ** 38;

export const discord: Platform<DiscordConfig> = {
  title: "Discord",
  tokens: [{ key: "token", variable: "DISCORD_BOT_TOKEN", label: "bot token", flag: "--token" }],
  sampleUserId: "1",
  tokenGuide: () =>
    "sayso needs a bot of its own. Choose New Application here, then Reset Token on its Bot page:\n  https://discord.com/developers/applications",
  pairingGuide: (code, { id, name }) =>
    [
      "Invite the bot to your server, if it is not there yet:",
      `  https://discord.com/oauth2/authorize?client_id=${id}&scope=bot+applications.commands&permissions=${PERMISSIONS}`,
      `For cards by direct message, send the code to @${name}. For cards in a channel, send this there:`,
      `  ${PASTED_APPROVE} ${code}`,
    ].join("\n"),
  loadSchema: async () => (await import("./config.js")).discordSchema,
  loadIdForms: async () => (await import("./config.js")).DISCORD_IDS,
  openChannel: async (block) => new (await import("./channel.js")).DiscordChannel(block),
  identifyBot: async (block) => (await import("./probe.js")).identifyBot(block),
};
