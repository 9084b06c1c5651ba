import { REST, type RESTOptions, type RequestData, type RequestMethod, type RouteLike } from "discord.js";
import { CALL_TIMEOUT_MS } from "../faults.js";
import { send } from "../network.js";
import type { DiscordConfig } from "./config.js";
import { discordFault } from "./faults.js";

/** One attempt at one route. `chat` is what the call is about, for the remedy. */
export type RestCall = <T>(
  method: `${RequestMethod}`,
  route: RouteLike,
  data?: RequestData,
  chat?: string,
) => Promise<T>;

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

export function createCall(config: DiscordConfig): RestCall {
  return async <T>(method: `${RequestMethod}`, fullRoute: RouteLike, data?: RequestData, chat?: string): Promise<T> => {
    // A client counts its rate limits by the time of day, so one that was kept would refuse calls for as long as the
    // clock is set back. The core paces the calls.
    const rest = new REST({ ...restOptions(config), hashSweepInterval: 0, handlerSweepInterval: 0 });
    try {
      return (await rest.setToken(config.token).request({ ...data, method: method as RequestMethod, fullRoute })) as T;
    } catch (error) {
      throw discordFault(error, chat);
    }
  };
}
