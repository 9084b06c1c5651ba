import type { z } from "zod";
import { channelBase } from "../../../src/config/channel.js";
import { checkIds, type IdForms, token } from "../config-checks.js";

export const DISCORD_IDS: IdForms = {
  chat: {
    pattern: /^\d+$/,
    remedy: "must be a channel's number, not its #name or a link; turn on Developer Mode and choose Copy Channel ID",
  },
  user: {
    pattern: /^\d+$/,
    remedy: "must be a person's number, not their username; turn on Developer Mode and choose Copy User ID",
  },
};

export const discordSchema = channelBase
  .extend({ token: token("the token from the Bot page of the Developer Portal") })
  .superRefine(checkIds(DISCORD_IDS));

export type DiscordConfig = z.infer<typeof discordSchema>;
