import { GrammyError, HttpError } from "grammy";
import { ChannelError } from "../../../src/model/channel.js";
import { failing, rateLimited, unreachable } from "../faults.js";

const SEPARATE_BOT = {
  remedy: "Make a separate bot for sayso with @BotFather, and put its token in channels.telegram.token.",
  setupRemedy: "Make a separate bot for sayso with @BotFather.",
};

export function hasWebhook(): ChannelError {
  return new ChannelError("refused", {
    problem: "This Telegram bot has a webhook, so another program uses it",
    ...SEPARATE_BOT,
  });
}

export function hasOtherPoller(): ChannelError {
  return new ChannelError("contested", { problem: "Another program is polling this Telegram bot", ...SEPARATE_BOT });
}

export function isUnchanged(error: unknown): boolean {
  return error instanceof GrammyError && error.description.includes("message is not modified");
}

/** Telegram refuses a whole message that mentions somebody whom the bot has never seen. */
export function mentionsStranger(error: unknown): boolean {
  return error instanceof GrammyError && /ENTITY_MENTION_USER_INVALID/i.test(error.description);
}

/** The supergroup that has replaced the chat of a failed call. */
export function successor(error: unknown): string | undefined {
  return error instanceof GrammyError ? error.parameters.migrate_to_chat_id?.toString() : undefined;
}

export function telegramFault(error: unknown): ChannelError {
  if (error instanceof ChannelError) return error;
  if (!(error instanceof GrammyError)) return unreachable("Telegram", error instanceof HttpError ? error.error : error);
  const { error_code: status, description = "" } = error;
  if (status === 429) return rateLimited("Telegram", (error.parameters.retry_after ?? 1) * 1000);
  if (status === 401 || status === 404) {
    return new ChannelError("refused", {
      problem: "Telegram does not accept the token",
      remedy: "Copy it again from @BotFather into channels.telegram.token.",
      setupRemedy: "Copy it again from @BotFather.",
    });
  }
  if (status === 409) return /webhook/i.test(description) ? hasWebhook() : hasOtherPoller();
  if (status !== 400 && status !== 403 && status !== 413) return failing("Telegram", status);
  if (/message to edit not found|message can't be edited|MESSAGE_ID_INVALID|upgraded|too old/.test(description)) {
    return new ChannelError("gone", `Telegram: ${description}.`);
  }
  if (status === 403 || /chat not found|thread not found|TOPIC_|rights|PEER_ID|CHAT_/.test(description)) {
    const chat = String(error.payload.chat_id);
    return new ChannelError("refused", {
      problem: `The bot cannot post in Telegram chat ${chat} (${description})`,
      remedy: remedy(chat),
    });
  }
  return new ChannelError("rejected", `Telegram will not take the message (${description}).`);
}

function remedy(chat: string): string {
  return chat.startsWith("-")
    ? "Add the bot to the group, let it send messages, and check the id and topic in the config."
    : "That person must open the bot in Telegram and press Start. If it is a group, its id begins with a minus sign.";
}
