// A hub's port, with its TLS and its timeouts.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http, { type RequestListener } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { resolve } from "node:path";
import { createSecureContext, type TlsOptions } from "node:tls";
import { getRequestListener } from "@hono/node-server";
import type { Logger } from "pino";
import { MINUTE, SECOND } from "../../base/duration.js";
import { subnets } from "../../base/endpoint.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { addressText } from "../../config/address.js";
import type { HubConfig } from "../../config/schema.js";
import { HUB_PROTOCOL } from "../../protocol/facts.js";
import type { Api } from "../http.js";
import { clientAddress } from "./forwarded.js";
import type { Strangers } from "./strangers.js";

const BACKLOG = 4096;
const TIMEOUTS = {
  // Balancers keep an idle connection for a minute, and a call fails if the hub closes one just as it is used again.
  keepAliveTimeout: 75 * SECOND,
  handshakeTimeout: 10 * SECOND,
  headersTimeout: 10 * SECOND,
  // This is for a request to arrive. Its answer may be held for much longer.
  requestTimeout: 30 * SECOND,
  connectionsCheckingInterval: 2 * SECOND,
};

export interface HubListener {
  url: string;
  close(): void;
  closeAllConnections(): void;
}

interface ListenerSetting {
  config: HubConfig;
  /** Where the config's relative paths start. */
  directory: string;
  strangers: Strangers;
  log: Logger;
}

export async function listenAsHub(api: Pick<Api, "fetch">, setting: ListenerSetting): Promise<HubListener> {
  const { config, strangers } = setting;
  const isProxy = subnets(...(config.proxies ?? []));
  const serve = getRequestListener(
    (request, env) => {
      const peer = env.incoming.socket.remoteAddress;
      const address = peer && clientAddress(peer, env.incoming.headers["x-forwarded-for"]?.toString(), isProxy);
      return api.fetch(request, Object.assign(env, { address }));
    },
    { hostname: "sayso", overrideGlobalObjects: false },
  );
  const listener: RequestListener = (incoming, outgoing) => {
    // By this a requester tells the hub's answers from those of a proxy in front of it.
    outgoing.setHeader("sayso-protocol", HUB_PROTOCOL);
    strangers.limitIdling(incoming, outgoing);
    void serve(incoming, outgoing);
  };
  const server = config.plain ? http.createServer(TIMEOUTS, listener) : secureServer(listener, setting);
  server.on("connection", (socket: Socket) => {
    // A proxy's connections carry everybody's calls, so closing one would cut off a machine.
    if (!isProxy(socket.remoteAddress ?? "")) strangers.add(socket);
  });
  const { host, port } = config.listen;
  await once(server.listen({ host, port, backlog: BACKLOG }), "listening").catch((error: unknown) => {
    throw new SaysoError("config_port", `hub.listen: ${messageOf(error)}`);
  });
  return {
    url: `${config.plain ? "http" : "https"}://${addressText(host, server)}`,
    close: () => server.close(),
    closeAllConnections: () => server.closeAllConnections(),
  };
}

/** It reads its files again every minute, since certificates are renewed more often than hubs are restarted. */
function secureServer(listener: RequestListener, setting: ListenerSetting): https.Server {
  // This is Node's default choice. Given as a list, it would keep 8 KB of Node's buffer pool for each connection.
  const ALPNCallback: TlsOptions["ALPNCallback"] = ({ protocols }) => protocols.find((name) => name === "http/1.1");
  const server = https.createServer({ ...TIMEOUTS, ALPNCallback, ...readCertificate(setting) }, listener);
  const renewal = setInterval(() => {
    try {
      server.setSecureContext(readCertificate(setting));
    } catch (error) {
      setting.log.error(`${messageOf(error)}; the last good certificate stays in use`);
    }
  }, MINUTE).unref();
  return server.once("close", () => clearInterval(renewal));
}

function readCertificate({ config, directory }: ListenerSetting): { cert: Buffer; key: Buffer } {
  const read = (file = ""): Buffer => readFileSync(resolve(directory, file));
  try {
    const pair = { cert: read(config.cert), key: read(config.key) };
    // This throws if they are not PEM, or do not belong together.
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new SaysoError("config_invalid", `hub.cert and hub.key cannot be used: ${messageOf(error)}`);
  }
}
