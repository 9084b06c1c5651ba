import type { z } from "zod";
import { channelBase } from "../../../src/config/channel.js";
import { checkIds, type IdForms, token } from "../config-checks.js";

export const CHAT_AND_TOPIC = /^(-?\d+)(?:(?::topic:|[:/])(\d+))?$/;

export const TELEGRAM_IDS: IdForms = {
  chat: {
    pattern: CHAT_AND_TOPIC,
    remedy:
      "must be a chat's number, such as -1001234567890, or CHAT:TOPIC, not a name or a link; `sayso init` finds it",
  },
  user: {
    pattern: /^\d+$/,
    remedy: "must be a person's number, such as 123456789, not an @username or a group; `sayso init` finds it",
  },
};

export const telegramSchema = channelBase
  .extend({ token: token("the token that @BotFather gave you") })
  .superRefine(checkIds(TELEGRAM_IDS));

export type TelegramConfig = z.infer<typeof telegramSchema>;
