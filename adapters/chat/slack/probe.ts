import { webApi } from "@slack/bolt";
import type { Bot } from "../platform.js";
import { clientOptions } from "./client-options.js";
import type { SlackConfig } from "./config.js";
import { slackFault, socketFault } from "./faults.js";

/** Checks both tokens. */
export async function identifyBot(config: SlackConfig): Promise<Bot> {
  const asBot = new webApi.WebClient(config.token, clientOptions(config));
  const bot = await asBot.auth.test().catch((error: unknown) => {
    throw slackFault(error);
  });
  // This only asks for a socket's address.
  const asApp = new webApi.WebClient(config.appToken, clientOptions(config));
  await asApp.apps.connections.open().catch((error: unknown) => {
    throw socketFault(error);
  });
  return { id: bot.user_id ?? "", name: bot.user ?? "sayso" };
}
