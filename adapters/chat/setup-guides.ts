import { PASTED_APPROVE } from "./discord/command-form.js";
import type { ChannelsConfig, PlatformName } from "./platforms.js";

export type TokenKey = "token" | "appToken";

export interface Platform {
  title: string;
  /** How to get the tokens. */
  guide: string;
  tokens: { key: TokenKey; variable: string; label: string; flag: string }[];
  /** An id of the right form, for checking the rest of a block before the approver is known. */
  anyUser: string;
  /** How to get the code to the bot. */
  sending(code: string, bot: Bot, channels: ChannelsConfig): string;
}

export interface Bot {
  id: string;
  name: string;
}

/** View Channel, Send Messages, Attach Files and Send Messages in Threads. */
const DISCORD_PERMISSIONS = 2 ** 10 + 2 ** 11 + 2 ** 15 + 2 ** 38;

const botToken = (variable: string, label = "bot token"): Platform["tokens"][number] => {
  return { key: "token", variable, label, flag: "--token" };
};

export const PLATFORMS: Record<PlatformName, Platform> = {
  telegram: {
    title: "Telegram",
    guide: "sayso needs a bot of its own. Send /newbot to @BotFather, and copy the token:\n  https://t.me/BotFather",
    tokens: [botToken("TELEGRAM_BOT_TOKEN")],
    anyUser: "1",
    sending: (code, { name }) =>
      [
        `For cards by direct message, send the code to @${name}, or open this and press Start:`,
        `  https://t.me/${name}?start=${code}`,
        "For cards in a group, add the bot and send this there:",
        `  /approve@${name} ${code}`,
      ].join("\n"),
  },
  slack: {
    title: "Slack",
    guide: [
      "sayso needs a Slack app of its own.",
      "1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste this file:",
      "  {manifest}",
      "2. Under OAuth & Permissions, install the app and copy the bot token.",
      "3. Under Basic Information, make an app-level token with the scope connections:write.",
    ].join("\n"),
    tokens: [
      botToken("SLACK_BOT_TOKEN", "bot token (xoxb-…)"),
      { key: "appToken", variable: "SLACK_APP_TOKEN", label: "app-level token (xapp-…)", flag: "--app-token" },
    ],
    anyUser: "U1",
    sending: (code, { name }, { slack }) =>
      [
        `For cards by direct message, send the code to @${name}, under Apps.`,
        `For cards in a channel, type /invite @${name} there, and then:`,
        `  ${(slack?.command ?? "approve").replace(/^\/?/, "/")} ${code}`,
      ].join("\n"),
  },
  discord: {
    title: "Discord",
    guide:
      "sayso needs a bot of its own. Choose New Application here, then Reset Token on its Bot page:\n  https://discord.com/developers/applications",
    tokens: [botToken("DISCORD_BOT_TOKEN")],
    anyUser: "1",
    sending: (code, { id, name }) =>
      [
        "Invite the bot to your server, if it is not there yet:",
        `  https://discord.com/oauth2/authorize?client_id=${id}&scope=bot+applications.commands&permissions=${DISCORD_PERMISSIONS}`,
        `For cards by direct message, send the code to @${name}. For cards in a channel, send this there:`,
        `  ${PASTED_APPROVE} ${code}`,
      ].join("\n"),
  },
};
