// Whose call it is, when it comes through a proxy.
import { isIP } from "node:net";

/** Some balancers add the client's port. */
const WITH_PORT = /^(?:([\d.]+)|\[(.+)\])(?::\d+)?$/;

/**
 * Each proxy adds its own caller to the end of X-Forwarded-For, and all before the trusted proxies' part is the client's
 * own word. The result is always a bare address, so no other text gets into the log or the audit trail this way.
 */
export function clientAddress(
  peer: string,
  forwardedFor: string | undefined,
  isProxy: (address: string) => boolean,
): string {
  const entries = forwardedFor?.split(",") ?? [];
  let address = peer;
  while (entries.length > 0 && isProxy(address)) {
    const caller = (entries.pop() ?? "").trim().replace(WITH_PORT, "$1$2");
    if (!isIP(caller) || caller.includes("%")) break;
    address = caller;
  }
  return address;
}
