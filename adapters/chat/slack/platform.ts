import type { Platform } from "../platform.js";
import { slashCommand } from "./command-name.js";
import type { SlackConfig } from "./config.js";

export const slack: Platform<SlackConfig> = {
  title: "Slack",
  tokens: [
    { key: "token", variable: "SLACK_BOT_TOKEN", label: "bot token (xoxb-…)", flag: "--token" },
    { key: "appToken", variable: "SLACK_APP_TOKEN", label: "app-level token (xapp-…)", flag: "--app-token" },
  ],
  sampleUserId: "U1",
  tokenGuide: (docsDir) =>
    [
      "sayso needs a Slack app of its own.",
      "1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste this file:",
      `  ${docsDir}/slack-manifest.json`,
      "2. Under OAuth & Permissions, install the app and copy the bot token.",
      "3. Under Basic Information, make an app-level token with the scope connections:write.",
    ].join("\n"),
  pairingGuide: (code, { name }, { command }) =>
    [
      `For cards by direct message, send the code to @${name}, under Apps.`,
      `For cards in a channel, type /invite @${name} there, and then:`,
      `  ${slashCommand(command)} ${code}`,
    ].join("\n"),
  loadSchema: async () => (await import("./config.js")).slackSchema,
  loadIdForms: async () => (await import("./config.js")).SLACK_IDS,
  openChannel: async (block) => new (await import("./channel.js")).SlackChannel(block),
  identifyBot: async (block) => (await import("./probe.js")).identifyBot(block),
};
