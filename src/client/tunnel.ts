// The way through the user's proxy, to a hub or to where a CI job gets its tokens. It is loaded only where there is one.
import http from "node:http";
import https from "node:https";
import { isIP, type Socket } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { connect } from "node:tls";
import { endpointHost, withoutBrackets } from "../base/endpoint.js";
import { codeOf, messageOf, SaysoError } from "../base/error.js";
import { isExempt } from "../base/no-proxy.js";
import { type ProxySetting, withScheme } from "../base/proxy-variables.js";

const TUNNEL_MS = 8000;

const goDirectly = (hub: URL): string => `to do without the proxy, add ${hub.hostname} to NO_PROXY`;

/** Undefined if the hub is reached directly, as is every hub that speaks plain HTTP, since that is on loopback. */
export function proxyFor(hub: URL, { url, except }: ProxySetting): URL | undefined {
  const endpoint = { host: endpointHost(hub.hostname) ?? hub.hostname, port: Number(hub.port || 443) };
  if (!url || isExempt(endpoint, except)) return undefined;
  const proxy = URL.canParse(withScheme(url)) ? new URL(withScheme(url)) : undefined;
  // After an unencoded slash in a password, the user's name would pass for the host. No error repeats the text.
  const isUsable =
    proxy && /^https?:$/.test(proxy.protocol) && !(proxy.pathname + proxy.search + proxy.hash).includes("@");
  if (isUsable) return proxy;
  const problem =
    "HTTPS_PROXY must look like http://USER:PASSWORD@proxy.example.com:3128, with the password percent-encoded";
  throw new SaysoError("config_invalid", problem, goDirectly(hub));
}

/** A connection to the hub's port, on which nothing has been sent yet. The proxy is told only the hub's name and port. */
export function openTunnel(proxy: URL, hub: URL, signal?: AbortSignal): Promise<Socket> {
  const target = `${hub.hostname}:${hub.port || 443}`;
  const login = Buffer.from(percentDecode(`${proxy.username}:${proxy.password}`)).toString("base64");
  const hasLogin = proxy.username !== "" || proxy.password !== "";
  const host = withoutBrackets(proxy.hostname);
  const request = (proxy.protocol === "https:" ? https : http).request({
    host,
    port: proxy.port,
    method: "CONNECT",
    path: target,
    headers: { host: target, connection: "keep-alive", ...(hasLogin && { "proxy-authorization": `Basic ${login}` }) },
    // Node would otherwise check the proxy's certificate against the name in the Host header.
    servername: isIP(host) ? "" : host,
    rejectUnauthorized: true,
    agent: false,
    signal,
  });
  const timer = setTimeout(() => request.destroy(new Error("it opened no tunnel in time")), TUNNEL_MS);
  return new Promise<Socket>((resolve, reject) => {
    const fail = (problem: string): void =>
      reject(
        new SaysoError(
          "no_daemon",
          `the proxy at ${proxy.host} ${problem}`,
          `check HTTPS_PROXY or, ${goDirectly(hub)}`,
        ),
      );
    request.on("error", (error) => fail(`cannot be reached (${codeOf(error) ?? messageOf(error)})`));
    request.on("connect", ({ statusCode = 0 }, socket) => {
      if (statusCode >= 200 && statusCode < 300) return resolve(socket);
      socket.destroy();
      fail(`answered ${statusCode} (${http.STATUS_CODES[statusCode] ?? "unknown"}) when asked for ${target}`);
    });
    request.end();
  }).finally(() => clearTimeout(timer));
}

interface TunnelOptions extends https.RequestOptions {
  /** Node keeps a request's own `signal` from its agent. */
  tunnelSignal?: AbortSignal;
}

/** Speaks TLS with the hub inside a tunnel, with the same checks as on a direct connection. */
export class TunnelAgent extends https.Agent {
  constructor(
    private readonly proxy: URL,
    private readonly hub: URL,
  ) {
    super({ keepAlive: true });
  }

  override createConnection(options: TunnelOptions, done?: (error: Error | null, socket: Socket) => void): undefined {
    const { host, servername, ca, rejectUnauthorized, tunnelSignal } = options;
    openTunnel(this.proxy, this.hub, tunnelSignal)
      .then((socket) => connect({ socket, host: host ?? undefined, servername, ca, rejectUnauthorized }))
      .then((socket) => done?.(null, socket), done as (error: Error) => void);
  }
}
