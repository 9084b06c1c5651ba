import type { Platform } from "../platform.js";
import type { TelegramConfig } from "./config.js";

export const telegram: Platform<TelegramConfig> = {
  title: "Telegram",
  tokens: [{ key: "token", variable: "TELEGRAM_BOT_TOKEN", label: "bot token", flag: "--token" }],
  sampleUserId: "1",
  tokenGuide: () =>
    "sayso needs a bot of its own. Send /newbot to @BotFather, and copy the token:\n  https://t.me/BotFather",
  pairingGuide: (code, { name }) =>
    [
      `For cards by direct message, send the code to @${name}, or open this and press Start:`,
      `  https://t.me/${name}?start=${code}`,
      "For cards in a group, add the bot and send this there:",
      `  /approve@${name} ${code}`,
    ].join("\n"),
  loadSchema: async () => (await import("./config.js")).telegramSchema,
  loadIdForms: async () => (await import("./config.js")).TELEGRAM_IDS,
  openChannel: async (block) => new (await import("./channel.js")).TelegramChannel(block),
  identifyBot: async (block) => (await import("./probe.js")).identifyBot(block),
  checkBotUnused: async (block) => (await import("./probe.js")).checkNoOtherPoller(block),
};
