// Which hosts are reached without the user's proxy.
import { type Endpoint, endpointHost, isLoopback, subnets } from "./endpoint.js";

/** `noProxy` is the value of NO_PROXY. A proxy's loopback is not this machine's, so that is always exempt. */
export function isExempt(endpoint: Endpoint, noProxy: string | undefined): boolean {
  return isLoopback(endpoint.host) || (noProxy?.split(/[\s,]+/) ?? []).some((entry) => exempts(entry, endpoint));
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
