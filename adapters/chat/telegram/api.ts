import { Api, type ApiClientOptions } from "grammy";
import type { TelegramConfig } from "./config.js";

const PROXY_VARIABLES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

/** grammy is typed against a polyfill of AbortSignal, and takes Node's as well. */
export type ApiSignal = Parameters<Api["getMe"]>[0];

/** The bare API client: grammy's Bot deletes webhooks, retries without limit and handles one update at a time. */
export function createApi(config: TelegramConfig, timeoutMs: number): Api {
  return new Api(config.token, {
    apiRoot: config.apiUrl?.replace(/\/+$/, ""),
    timeoutSeconds: timeoutMs / 1000,
    ...(PROXY_VARIABLES.some((name) => process.env[name]) && { fetch: fetchByProxy as ApiClientOptions["fetch"] }),
  });
}

/** Only a proxy is worth loading a second HTTP client for. */
async function fetchByProxy(url: string, init: { signal: AbortSignal }): Promise<Response> {
  const aborter = new AbortController();
  init.signal.addEventListener("abort", () => aborter.abort());
  const { send } = await import("../network.js");
  return send(url, { ...init, signal: aborter.signal });
}
