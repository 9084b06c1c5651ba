import { webApi } from "@slack/bolt";
import { type ChannelAdvice, ChannelError } from "../../../src/model/channel.js";
import { failing, rateLimited, unreachable } from "../faults.js";

const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;
const GONE = /^(message_not_found|cant_update_message|edit_window_closed)$/;
const BAD_CHAT =
  /^(channel_not_found|not_in_channel|is_archived|restricted_action\w*|no_permission|(ekm_)?access_denied|posting_to_\w+_denied)$/;
const BAD_USER = /^(user_not_found|user_not_visible|user_disabled|cannot_dm_bot)$/;
/** A workspace's settings or plan forbid the upload. */
const BAD_FILE =
  /^(file_upload\w+|file_type_not_allowed|\w*blocked_file_type|slack_connect_\w+|storage_limit_reached)$/;
const BAD_MESSAGE = /^(invalid_blocks\w*|invalid_arguments|msg_\w*too_long|no_text|user_not_in_channel)$/;
const BAD_THREAD =
  /^(cannot_reply_to_message|(thread|message)_not_found|invalid_thread_ts|restricted_action_(thread_locked|non_threadable_channel))$/;

export function isClosedThread(error: unknown): boolean {
  return error instanceof webApi.WebAPIPlatformError && BAD_THREAD.test(error.data.error);
}

export function isMissingScope(error: unknown): boolean {
  return error instanceof webApi.WebAPIPlatformError && error.data.error === "missing_scope";
}

export function socketFault(error: unknown): ChannelError {
  if (!(error instanceof webApi.WebAPIPlatformError)) return slackFault(error);
  const code = error.data.error;
  if (!BAD_TOKEN.test(code) && code !== "missing_scope") return platformFault(code, "");
  return new ChannelError("refused", {
    problem: `Slack does not accept the app-level token (${code})`,
    remedy:
      "Under Basic Information, make one with the scope connections:write, and put it in channels.slack.appToken.",
    setupRemedy: "Under Basic Information, make one with the scope connections:write.",
  });
}

/** `chat` is what the call was about, for the remedy. */
export function slackFault(error: unknown, chat = ""): ChannelError {
  if (error instanceof ChannelError) return error;
  if (error instanceof webApi.WebAPIRateLimitedError) return rateLimited("Slack", error.retryAfter * 1000);
  if (error instanceof webApi.WebAPIHTTPError) return failing("Slack", error.statusCode);
  if (!(error instanceof webApi.WebAPIPlatformError)) return unreachable("Slack", error);
  if (!isMissingScope(error)) return platformFault(error.data.error, chat);
  return lacksScope("needed" in error.data ? String(error.data.needed) : "that the manifest lists");
}

export function lacksScope(scope: string): ChannelError {
  return new ChannelError("refused", {
    problem: `The Slack app lacks the scope ${scope}`,
    remedy: "Add it under OAuth & Permissions, and reinstall the app.",
  });
}

function platformFault(code: string, chat: string): ChannelError {
  const refused = (advice: ChannelAdvice): ChannelError => new ChannelError("refused", advice);
  if (BAD_TOKEN.test(code)) {
    return refused({
      problem: `Slack does not accept the bot token (${code})`,
      remedy: "Copy it again from OAuth & Permissions into channels.slack.token.",
      setupRemedy: "Copy it again from OAuth & Permissions.",
    });
  }
  if (BAD_CHAT.test(code)) return cannotPost(chat, code);
  if (BAD_USER.test(code)) {
    return refused({ problem: `Slack has no member ${chat} to write to (${code})`, remedy: "Check the id." });
  }
  if (code === "messages_tab_disabled") {
    return refused({
      problem: "The Slack app cannot send direct messages",
      remedy: "Turn on the Messages Tab under App Home.",
    });
  }
  if (GONE.test(code)) return new ChannelError("gone", `Slack: ${code}.`);
  if (BAD_FILE.test(code)) return new ChannelError("rejected", `Slack will not take the file (${code}).`);
  if (BAD_MESSAGE.test(code)) return new ChannelError("rejected", `Slack will not take the message (${code}).`);
  // The SDK puts a body that is not JSON where the code belongs.
  return new ChannelError("unavailable", `Slack is failing (${/^\w{1,60}$/.test(code) ? code : "no proper answer"}).`);
}

export function cannotPost(chat: string, code: string): ChannelError {
  return new ChannelError("refused", {
    problem: `The bot cannot post in Slack channel ${chat} (${code})`,
    remedy: "Add it there with /invite, and check the id in the config.",
  });
}
