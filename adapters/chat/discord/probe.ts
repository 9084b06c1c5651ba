import type { APIApplication } from "discord.js";
import type { Bot } from "../platform.js";
import type { DiscordConfig } from "./config.js";
import { createCall } from "./rest.js";

export async function identifyBot(config: DiscordConfig): Promise<Bot> {
  const app = await createCall(config)<APIApplication>("GET", "/applications/@me");
  return { id: app.id, name: app.bot?.username ?? app.name };
}
