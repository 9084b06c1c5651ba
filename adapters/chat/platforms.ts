// The daemon, `init` and `doctor` all load this file before they connect to anything.
import "./slow-links.js";
import * as z from "zod";
import { type Channel, ChannelError } from "../../src/model/channel.js";
import { discordSchema } from "./discord/config.js";
import { slackSchema } from "./slack/config.js";
import { telegramSchema } from "./telegram/config.js";

export const channelsSchema = z.strictObject({
  telegram: telegramSchema.optional(),
  slack: slackSchema.optional(),
  discord: discordSchema.optional(),
});

export type ChannelsConfig = z.infer<typeof channelsSchema>;
export type PlatformName = keyof ChannelsConfig;

/** Each SDK costs tens of megabytes, so it is loaded only when its channel is configured. */
export async function openChannel(name: PlatformName, config: ChannelsConfig): Promise<Channel> {
  if (name === "telegram" && config.telegram) {
    return new (await import("./telegram/channel.js")).TelegramChannel(config.telegram);
  }
  if (name === "slack" && config.slack) {
    return new (await import("./slack/channel.js")).SlackChannel(config.slack);
  }
  if (name === "discord" && config.discord) {
    return new (await import("./discord/channel.js")).DiscordChannel(config.discord);
  }
  throw new ChannelError("refused", `There is no channels.${name} in the config.`);
}
