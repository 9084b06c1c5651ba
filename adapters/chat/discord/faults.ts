import {
  RESTJSONErrorCodes as Code,
  DiscordAPIError,
  DiscordjsErrorCodes,
  HTTPError,
  RateLimitError,
} from "discord.js";
import { ChannelError } from "../../../src/model/channel.js";
import { failing, rateLimited, unreachable } from "../faults.js";

/** The bot may post there, but not as a reply. */
export class NoReplies extends ChannelError {}

export function badToken(): ChannelError {
  return new ChannelError("refused", {
    problem: "Discord does not accept the token",
    remedy: "Reset it on the Bot page of the Developer Portal, and put it in channels.discord.token.",
    setupRemedy: "Reset it on the Bot page of the Developer Portal.",
  });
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
    case Code.ThreadLocked:
    case Code.CannotEditMessageAuthoredByAnotherUser:
      return new ChannelError("gone", `Discord: ${why}.`);
    case Code.MaximumNumberOfEditsToMessagesOlderThanOneHourReached:
      return rateLimited("Discord", 60_000);
    case Code.SendMessagesHasBeenTemporarilyDisabled:
    case Code.CloudflareIsBlockingYourRequest:
    case Code.FeatureTemporarilyDisabledServerSide:
    case Code.APIResourceOverloaded:
    case Code.OpeningDirectMessagesTooFast:
    case Code.ServiceResourceIsBeingRateLimited:
    case Code.ActionCannotBePerformedDueToSlowmodeRateLimit:
    case Code.ChannelWriteRateLimit:
    case Code.ServerWriteRateLimit:
      return new ChannelError("unavailable", `Discord takes no messages for now (${why}).`);
    case Code.MessageWasBlockedByAutomaticModeration:
    case Code.MessageBlockedByHarmfulLinksFilter:
    case Code.ExplicitContentCannotBeSentToTheDesiredRecipient:
      return rejected(why);
    case Code.CannotReplyWithoutPermissionToReadMessageHistory:
      return new NoReplies("rejected", `Discord: ${why}.`);
    case Code.UnknownUser:
    case Code.InvalidRecipients:
    case Code.CannotSendMessagesToThisUser:
    case Code.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds:
      return new ChannelError("refused", {
        problem: `The bot cannot send a direct message on Discord to ${chat} (${why})`,
        remedy:
          "Check the id; that person must share a server with the bot, and allow direct messages from its members.",
      });
    case Code.UnknownChannel:
    case Code.MissingAccess:
    case Code.MissingPermissions:
    case Code.CannotSendMessagesInNonTextChannel:
      return cannotPost(chat, why);
  }
  if (error.status === 401) return badToken();
  // Only a fault in the message itself is final. Any other is about the bot or the way there, and can be mended.
  if (error.status === 400 || error.status === 413) return rejected(why);
  return new ChannelError("refused", `Discord refused (HTTP ${error.status}, ${why}).`);
}

function rejected(why: string): ChannelError {
  return new ChannelError("rejected", `Discord will not take it (${why}).`);
}

export function cannotPost(chat: string | undefined, why: string): ChannelError {
  if (!chat) return new ChannelError("refused", `Discord refused (${why}).`);
  return new ChannelError("refused", {
    problem: `The bot cannot post in Discord channel ${chat} (${why})`,
    remedy:
      "Check the id, invite the bot to the server, and give it View Channel and Send Messages there, or Send Messages in Threads for a thread.",
  });
}
