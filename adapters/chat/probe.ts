// Checks a channel's settings without connecting it: a connection would take the presses that wait for the daemon.

import { messageOf } from "../../src/base/error.js";
import { ChannelError, type Target } from "../../src/model/channel.js";
import type { DiscordConfig } from "./discord/config.js";
import { CALL_TIMEOUT_MS } from "./faults.js";
import { type ChannelsConfig, openChannel, type PlatformName } from "./platforms.js";
import type { Bot } from "./setup-guides.js";
import type { SlackConfig } from "./slack/config.js";
import type { TelegramConfig } from "./telegram/config.js";

/** Whose the tokens are. Fails with a ChannelError. */
export async function identifyBot(name: PlatformName, { telegram, slack, discord }: ChannelsConfig): Promise<Bot> {
  if (name === "telegram" && telegram) return telegramBot(telegram);
  if (name === "slack" && slack) return slackBot(slack);
  if (name === "discord" && discord) return discordBot(discord);
  throw new ChannelError("refused", `There is no channels.${name} in the config.`);
}

/** Fails if another program is seen to read the bot. This interrupts that reader, so it is not for a daemon's bot. */
export async function checkBotUnused(name: PlatformName, { telegram }: ChannelsConfig): Promise<void> {
  if (name !== "telegram" || !telegram) return;
  const { checkNoOtherPoller } = await import("./telegram/other-poller.js");
  await checkNoOtherPoller(telegram);
}

/** Why the bot cannot post to each of the targets where it cannot. */
export async function unreachable(name: PlatformName, channels: ChannelsConfig, targets: Target[]): Promise<string[]> {
  const channel = await openChannel(name, channels);
  const faults = await Promise.all(targets.map((target) => channel.locate(target).then(() => [], messageOf)));
  return faults.flat();
}

const failWith =
  (fault: (error: unknown) => ChannelError) =>
  (error: unknown): never => {
    throw fault(error);
  };

async function telegramBot(config: TelegramConfig): Promise<Bot> {
  const { createApi } = await import("./telegram/api.js");
  const { hasWebhook, telegramFault } = await import("./telegram/faults.js");
  const api = createApi(config, CALL_TIMEOUT_MS);
  const [bot, webhook] = await Promise.all([api.getMe(), api.getWebhookInfo()]).catch(failWith(telegramFault));
  if (webhook.url) throw hasWebhook();
  return { id: String(bot.id), name: bot.username };
}

async function slackBot(config: SlackConfig): Promise<Bot> {
  const { webApi } = await import("@slack/bolt");
  const { clientOptions } = await import("./slack/client-options.js");
  const { slackFault, socketFault } = await import("./slack/faults.js");
  const bot = await new webApi.WebClient(config.token, clientOptions(config)).auth.test().catch(failWith(slackFault));
  // This only asks for a socket's address.
  await new webApi.WebClient(config.appToken, clientOptions(config)).apps.connections
    .open()
    .catch(failWith(socketFault));
  return { id: bot.user_id ?? "", name: bot.user ?? "sayso" };
}

async function discordBot(config: DiscordConfig): Promise<Bot> {
  const { createCall } = await import("./discord/rest.js");
  const app = await createCall(config)<import("discord.js").APIApplication>("GET", "/applications/@me");
  return { id: app.id, name: app.bot?.username ?? app.name };
}
