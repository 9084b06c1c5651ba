import { REST, type RESTOptions, type RequestData, type RequestMethod, type RouteLike } from "discord.js";
import { CALL_TIMEOUT_MS } from "../faults.js";
import { send } from "../network.js";
import type { DiscordConfig } from "./config.js";
import { discordFault } from "./faults.js";

/** One attempt at one route. `chat` is what the call is about, for the remedy. */
export type Call = <T>(method: `${RequestMethod}`, route: RouteLike, data?: RequestData, chat?: string) => Promise<T>;

/** The SDK's own retries would post a card twice, and it would wait out a 429 unseen. */
export function restOptions(config: DiscordConfig): Partial<RESTOptions> {
  return {
    ...(config.apiUrl && { api: config.apiUrl.replace(/\/+$/, "") }),
    retries: 0,
    rejectOnRateLimit: () => true,
    timeout: CALL_TIMEOUT_MS,
    makeRequest: send as RESTOptions["makeRequest"],
  };
}

export function createCall(config: DiscordConfig): Call {
  const rest = new REST(restOptions(config));
  return async <T>(method: `${RequestMethod}`, fullRoute: RouteLike, data?: RequestData, chat?: string): Promise<T> => {
    try {
      // The SDK forgets the token after a 401.
      return (await rest.setToken(config.token).request({ ...data, method: method as RequestMethod, fullRoute })) as T;
    } catch (error) {
      throw discordFault(error, chat);
    }
  };
}
