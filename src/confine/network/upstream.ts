// The proxy that the user's own environment names.
import { type Endpoint, endpointHost, isLoopback, subnets } from "../../policy/endpoint.js";
import type { Environment } from "../setting.js";

const USUAL_PORTS: Partial<Record<string, number>> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;

const variable = (env: Environment, name: string): string | undefined =>
  env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined;

/** Like curl, it takes a proxy without a scheme to speak HTTP. */
function proxyIn(env: Environment, name: string): string | undefined {
  const text = variable(env, name);
  return text && (text.includes("://") ? text : `http://${text}`);
}

/** One entry of NO_PROXY: a domain with all below it, an address or a subnet, and perhaps a port. */
function exempts(entry: string, { host, port }: Endpoint): boolean {
  if (entry === "*") return true;
  if (entry.includes("/")) {
    try {
      return subnets(entry)(host);
    } catch {
      return false;
    }
  }
  const [, name = entry, onlyPort = port] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? [];
  const domain = endpointHost(name.replace(/^\*?\./, ""));
  return domain !== undefined && Number(onlyPort) === port && (host === domain || host.endsWith(`.${domain}`));
}

/** The URL of the proxy through which an endpoint is reached. Undefined if it is dialled directly. */
export function upstreamFor(env: Environment, endpoint: Endpoint, isPlainHttp: boolean): string | undefined {
  const exemptions = variable(env, "no_proxy")?.split(/[\s,]+/) ?? [];
  if (isLoopback(endpoint.host) || exemptions.some((entry) => exempts(entry, endpoint))) return undefined;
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
