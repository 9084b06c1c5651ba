// The proxy that the user's own environment names.
import { type Endpoint, endpointHost, isLoopback } from "../../base/endpoint.js";
import { isExempt } from "../../base/no-proxy.js";
import { proxyVariable, withScheme } from "../../base/proxy-variables.js";
import type { Environment } from "../setting.js";

const USUAL_PORTS: Partial<Record<string, number>> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;

function proxyIn(env: Environment, name: string): string | undefined {
  const text = proxyVariable(env, name);
  return text && withScheme(text);
}

/** The URL of the proxy through which an endpoint is reached. Undefined if it is dialled directly. */
export function upstreamFor(env: Environment, endpoint: Endpoint, isPlainHttp: boolean): string | undefined {
  if (isExempt(endpoint, proxyVariable(env, "no_proxy"))) return undefined;
  const url = proxyIn(env, isPlainHttp ? "http_proxy" : "https_proxy") ?? proxyIn(env, "all_proxy");
  // The error does not repeat the text, which may hold a password.
  if (url && !URL.canParse(url)) throw new Error("the proxy that the user's environment names is not a URL");
  return url;
}

/** The ports of this machine's loopback at which these URLs point. */
export function loopbackPorts(urls: (string | undefined)[]): number[] {
  return urls
    .flatMap((url) => (url && URL.canParse(url) ? new URL(url) : []))
    .filter(({ hostname }) => isLoopback(endpointHost(hostname) ?? ""))
    .map(({ port, protocol }) => Number(port || (USUAL_PORTS[protocol] ?? SOCKS_PORT)));
}

export const upstreamPorts = (env: Environment): number[] =>
  loopbackPorts(["http_proxy", "https_proxy", "all_proxy"].map((name) => proxyIn(env, name)));
