import * as z from "zod";
import { channelBase } from "../../../src/config/channel.js";
import { checkIds, type IdForms, token } from "../config-checks.js";

export const SLACK_IDS: IdForms = {
  chat: {
    pattern: /^[CDGUW][A-Z0-9]+$/,
    remedy: "must be a channel's id, such as C0123456789, not its #name; it is at the foot of the channel's details",
  },
  user: {
    pattern: /^[UW][A-Z0-9]+$/,
    remedy: "must be a member's id, such as U0123456789, not a name; choose Copy member ID in their profile",
  },
};

export const slackSchema = channelBase
  .extend({
    token: token("the bot token (xoxb-…) from OAuth & Permissions").refine(
      (value) => !value.startsWith("xapp-"),
      "this is the app-level token, which goes in appToken; token takes the bot token (xoxb-…)",
    ),
    appToken: token("an app-level token (xapp-…) from Basic Information").refine(
      (value) => !value.startsWith("xoxb-"),
      "this is the bot token, which goes in token; appToken takes an app-level token (xapp-…)",
    ),
    command: z
      .string()
      .regex(/^\/?[a-z0-9_-]{1,31}$/, "must be the slash command in the app's manifest, such as /approve")
      .refine((value) => !/^\/?deny$/.test(value), "/deny always denies; choose another name")
      .optional(),
  })
  .superRefine(checkIds(SLACK_IDS));

export type SlackConfig = z.infer<typeof slackSchema>;
