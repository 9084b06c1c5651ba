// On a hub: whether other machines have something to connect to.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { SECOND } from "../../base/duration.js";
import { messageOf } from "../../base/error.js";
import type { HubConfig } from "../../config/schema.js";
import { checkExpiry, shownCertificate } from "./certificate.js";
import type { DaemonState } from "./daemon.js";
import { type Finding, ok, problem, warning } from "./finding.js";

const LOOPBACK_OF: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export async function checkListener(hub: HubConfig, configFile: string, daemon: DaemonState): Promise<Finding[]> {
  const read = (file = ""): Buffer => readFileSync(resolve(dirname(configFile), file));
  let own: X509Certificate | undefined;
  try {
    if (!hub.plain) {
      createSecureContext({ cert: read(hub.cert), key: read(hub.key) });
      own = new X509Certificate(read(hub.cert));
    }
  } catch (error) {
    return [problem(`hub.cert and hub.key cannot be used: ${messageOf(error)}`, `correct them in ${configFile}`)];
  }
  const renew = "put a new one in its place, with the same key if it is self-signed; the hub reads it within a minute";
  const findings = own ? [checkExpiry(`the certificate in ${hub.cert}`, own.validTo, renew)] : [];
  // Port 0 is any free one, which only the daemon's log names.
  return daemon.health && hub.listen.port !== 0 ? [await checkPort(hub, own, daemon.restart), ...findings] : findings;
}

async function checkPort({ listen }: HubConfig, own: X509Certificate | undefined, restart: string): Promise<Finding> {
  const [host, port] = [LOOPBACK_OF[listen.host] ?? listen.host, listen.port];
  const place = `port ${port} of ${listen.host}`;
  try {
    if (!own) {
      const socket = connect({ host, port });
      await once(socket, "connect", { signal: AbortSignal.timeout(10 * SECOND) }).finally(() => socket.destroy());
      return ok(`${place} takes plain HTTP, for a proxy that does TLS`);
    }
    if ((await shownCertificate(host, port)).fingerprint256 === own.fingerprint256) return ok(`${place} serves TLS`);
    return warning(
      `${place} shows another certificate than hub.cert`,
      `wait a minute if it is new, or else ${restart}`,
    );
  } catch (error) {
    return problem(`${place} cannot be reached: ${messageOf(error)}`, restart);
  }
}
