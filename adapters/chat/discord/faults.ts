import {
  RESTJSONErrorCodes as Code,
  DiscordAPIError,
  DiscordjsErrorCodes,
  HTTPError,
  RateLimitError,
} from "discord.js";
import { ChannelError } from "../../../src/cards/channel.js";
import { failing, rateLimited, unreachable } from "../faults.js";

export function badToken(): ChannelError {
  return new ChannelError(
    "refused",
    "Discord does not accept the token. Reset it on the Bot page of the Developer Portal, and put it in " +
      "channels.discord.token.",
  );
}

/** `chat` is what the call was about, for the remedy. */
export function discordFault(error: unknown, chat?: string): ChannelError {
  if (error instanceof ChannelError) return error;
  if (error instanceof RateLimitError) return rateLimited("Discord", Math.max(error.retryAfter, error.timeToReset));
  if (error instanceof HTTPError) return failing("Discord", error.status);
  if (error instanceof DiscordAPIError) return apiFault(error, chat);
  if (error instanceof Error && "code" in error && error.code === DiscordjsErrorCodes.TokenInvalid) return badToken();
  return unreachable("Discord", error);
}

function apiFault(error: DiscordAPIError, chat: string | undefined): ChannelError {
  const why = error.message.replaceAll("\n", "; ");
  switch (error.code) {
    case Code.UnknownMessage:
    case Code.UnknownInteraction:
    case Code.UnknownWebhook:
    case Code.InvalidWebhookToken:
    case Code.InteractionHasAlreadyBeenAcknowledged:
    case Code.InvalidActionOnArchivedThread:
    case Code.CannotEditMessageAuthoredByAnotherUser:
      return new ChannelError("gone", `Discord: ${why}.`);
    case Code.MaximumNumberOfEditsToMessagesOlderThanOneHourReached:
      return rateLimited("Discord", 60_000);
    case Code.UnknownUser:
    case Code.InvalidRecipients:
    case Code.CannotSendMessagesToThisUser:
    case Code.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds:
      return new ChannelError(
        "refused",
        `The bot cannot send a direct message on Discord to ${chat} (${why}). Check the id; that person must share a ` +
          "server with the bot, and allow direct messages from its members.",
      );
    case Code.UnknownChannel:
    case Code.MissingAccess:
    case Code.MissingPermissions:
    case Code.CannotSendMessagesInNonTextChannel:
      return cannotPost(chat, why);
  }
  if (error.status === 401) return badToken();
  return new ChannelError("rejected", `Discord will not take it (${why}).`);
}

export function cannotPost(chat: string | undefined, why: string): ChannelError {
  if (!chat) return new ChannelError("refused", `Discord refused (${why}).`);
  return new ChannelError(
    "refused",
    `The bot cannot post in Discord channel ${chat} (${why}). Check the id, invite the bot to the server, and give it ` +
      "View Channel, Send Messages, Embed Links and Attach Files there.",
  );
}
