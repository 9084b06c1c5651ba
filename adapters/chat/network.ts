import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

let direct: Dispatcher | undefined;
let proxied: Dispatcher | undefined;

/** Follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which none of the SDKs reads. */
export function dispatcherFor(url: string | URL): Dispatcher {
  if (LOOPBACK.test(new URL(url).hostname)) {
    direct ??= new Agent();
    return direct;
  }
  proxied ??= new EnvHttpProxyAgent();
  return proxied;
}

/**
 * Node's own fetch, which can send the SDKs' form data, with a dispatcher of our choosing: the global one belongs to
 * whichever copy of undici was imported first, and Bolt's cannot send what discord.js's copy makes.
 */
export function send(url: string | URL, init?: object): Promise<Response> {
  const options: object = { ...init, dispatcher: dispatcherFor(url) };
  return fetch(url, options);
}
