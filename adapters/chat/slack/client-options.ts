import { type Logger, LogLevel, type webApi } from "@slack/bolt";
import { CALL_TIMEOUT_MS } from "../faults.js";
import { send } from "../network.js";
import type { SlackConfig } from "./config.js";

const ignore = (): void => {};

/** The SDK would write to the console; every failure that matters is also thrown. */
export const silent: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

export function apiUrl(config: SlackConfig): string {
  return config.apiUrl ?? "https://slack.com/api/";
}

/** A fresh object each time, since the SDK writes into it. Its own retries would post a card twice. */
export function clientOptions(config: SlackConfig): webApi.WebClientOptions {
  return {
    slackApiUrl: apiUrl(config),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: CALL_TIMEOUT_MS,
    fetch: send,
    logger: silent,
  };
}
