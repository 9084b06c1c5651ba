// HTTP exchanges with a hub, over whichever of its URLs is active.

import { readFileSync } from "node:fs";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import type { TLSSocket } from "node:tls";
import manifest from "../../package.json" with { type: "json" };
import { codeOf, hasCode, messageOf, SaysoError } from "../base/error.js";
import { proxySetting } from "../base/proxy-variables.js";
import { FactsWanted, HUB_PROTOCOL } from "../protocol/facts.js";
import { ActionsTokens } from "./actions-token.js";
import type { HubAddress } from "./hub-address.js";
import { renewalOf } from "./renewed-certificate.js";
import { type ApiCall, DEFAULT_SILENCE_MS, errorIn } from "./transport.js";

/** The system accepts connections for a hub that is paused, so only a finished handshake shows that it is there. */
const CONNECT_MS = 4000;
const ANSWER_MAX_BYTES = 16 * 1024 * 1024;
/** A load balancer may send the next try to the active hub, so a URL gets several. They take about a second in all. */
export const MAX_TRIES = 16;
const PAUSE_STEP_MS = 15;
const REPEAT_MS = 3000;

export interface HubCall extends ApiCall {
  /** Gives the body for another try, where the first may have gone stale while its answer was awaited. */
  renewBody?(): unknown;
}

export class HubTransport {
  private readonly urls: string[];
  private readonly minted: ActionsTokens | undefined;
  private readonly ca: Buffer | undefined;
  /** By URL: the certificate that it last showed, and the one that was found to renew `ca`. */
  private readonly shown = new Map<string, Buffer | undefined>();
  private readonly renewals = new Map<string, string>();
  /** A post takes several exchanges, which share one connection. An idle one keeps no process alive. */
  private readonly agents = { http: new http.Agent({ keepAlive: true }), https: new https.Agent({ keepAlive: true }) };
  private readonly tunnels = new Map<string, https.Agent>();

  constructor(private readonly address: HubAddress) {
    this.urls = [...address.urls];
    this.minted = address.mint && new ActionsTokens(address.mint, (url) => this.agentFor(url));
    try {
      this.ca = address.ca === undefined ? undefined : readFileSync(address.ca);
    } catch (error) {
      throw new SaysoError("config_unreadable", `the hub's certificate cannot be read: ${messageOf(error)}`);
    }
  }

  /** Throws as `callDaemon` does, or `bad_certificate`, with the cause for each URL. */
  async call(call: HubCall): Promise<unknown> {
    const failures = new Map<string, SaysoError>();
    const repeatUntil = performance.now() + REPEAT_MS;
    let urls = [...this.urls];
    for (let tries = 0; tries < MAX_TRIES && urls.length > 0 && performance.now() < repeatUntil; tries++) {
      // The pause is uneven, so that callers do not fall into step with the balancer.
      if (tries > 1) await new Promise((done) => setTimeout(done, Math.random() * tries * PAUSE_STEP_MS));
      for (const url of [...urls]) {
        try {
          return await this.exchangeWithGoodToken(url, failures.size > 0 ? withFreshBody(call) : call);
        } catch (error) {
          if (!hasCode(error, "no_daemon", "bad_certificate", "connection_lost", "unavailable")) throw error;
          if (isTemporary(error) || !failures.has(url)) failures.set(url, error);
          if (!isTemporary(error)) urls = urls.filter((other) => other !== url);
          // The next call tries this one last.
          this.urls.push(...this.urls.splice(this.urls.indexOf(url), 1));
        }
      }
    }
    const causes = [...failures.values()];
    // A hub that answered at all may soon be active, and the caller then tries again.
    throw new SaysoError<string>(
      (causes.find(isTemporary) ?? causes[0])?.code ?? "no_daemon",
      causes.map(messageOf).join("; "),
    );
  }

  private async agentFor(url: string): Promise<http.Agent> {
    if (!url.startsWith("https:")) return this.agents.http;
    const { proxy: setting = proxySetting(process.env) } = this.address;
    if (!setting.url) return this.agents.https;
    const { proxyFor, TunnelAgent } = await import("./tunnel.js");
    const proxy = proxyFor(new URL(url), setting);
    if (!proxy) return this.agents.https;
    const agent = this.tunnels.get(url + proxy) ?? new TunnelAgent(proxy, new URL(url));
    this.tunnels.set(url + proxy, agent);
    return agent;
  }

  /** A job's token can expire on its way, as when the hub is paused, so a refused one gets a second try. */
  private async exchangeWithGoodToken(url: string, call: HubCall): Promise<unknown> {
    try {
      return await this.exchange(url, call);
    } catch (error) {
      if (!this.minted || !hasCode(error, "unauthorized")) throw error;
      this.minted.forget(url);
      return this.exchange(url, withFreshBody(call));
    }
  }

  private async exchange(url: string, call: HubCall, mayRenew = true): Promise<unknown> {
    const token = this.minted ? await this.minted.tokenFor(url) : this.address.token;
    call.signal?.throwIfAborted();
    const request = this.send(url, token, call, await this.agentFor(url));
    let response: { status?: number; isHub: boolean; text: string };
    try {
      response = await responseTo(request);
    } catch (error) {
      call.signal?.throwIfAborted();
      // The hub may close an idle connection just as it is used again.
      if (request.reusedSocket && codeOf(error) === "ECONNRESET") return this.exchange(url, withFreshBody(call));
      const failure = failureOf(url, request, error);
      if (failure.code === "bad_certificate" && mayRenew && this.takeUpRenewal(url))
        return this.exchange(url, call, false);
      throw failure;
    }
    const { status = 0, isHub, text } = response;
    if (!isHub) {
      const problem = `${url} answered ${status}, and not as a sayso hub does`;
      throw new SaysoError(status >= 502 && status <= 504 ? "unavailable" : "no_daemon", problem);
    }
    const body = JSON.parse(text);
    if (status === 200) return body;
    if (body.error?.code === "facts_wanted") throw new FactsWanted(body.error.wanted);
    const error = errorIn(body, status);
    throw hasCode(error, "unavailable") ? new SaysoError("unavailable", `${url}: ${error.message}`) : error;
  }

  /** Whether there is another certificate to try. Nothing is sent until TLS has accepted it. */
  private takeUpRenewal(url: string): boolean {
    const shown = this.shown.get(url);
    const renewal = this.ca && shown && renewalOf(this.ca, shown);
    // A hub may also go back from a renewal to a certificate that `ca` vouches for.
    if (!renewal) return this.renewals.delete(url);
    this.renewals.set(url, renewal);
    return true;
  }

  private send(
    url: string,
    token: string,
    { method, path, body, signal, silenceMs = DEFAULT_SILENCE_MS }: ApiCall,
    agent: http.Agent,
  ): ClientRequest {
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      "sayso-protocol": HUB_PROTOCOL,
      "sayso-version": manifest.version,
    };
    const isSecure = url.startsWith("https:");
    const options = { method, headers, signal, tunnelSignal: signal, timeout: silenceMs, agent };
    // Stated outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
    const trust = { ca: this.renewals.get(url) ?? this.ca, rejectUnauthorized: true };
    const request = isSecure ? https.request(url + path, { ...options, ...trust }) : http.request(url + path, options);
    request.on("timeout", () => request.destroy(new Error("it did not answer in time")));
    request.once("socket", (socket) => {
      if (request.reusedSocket) return;
      // Node's own listener closes the socket if it does not trust the certificate, which then cannot be read.
      socket.prependOnceListener("secure", () => this.shown.set(url, (socket as TLSSocket).getPeerCertificate().raw));
      const timer = setTimeout(() => request.destroy(new Error("it did not take the connection in time")), CONNECT_MS);
      for (const event of [isSecure ? "secureConnect" : "connect", "close"])
        socket.once(event, () => clearTimeout(timer));
    });
    return request.end(body === undefined ? undefined : JSON.stringify(body));
  }
}

const isTemporary = ({ code }: SaysoError): boolean => code === "unavailable" || code === "connection_lost";

const withFreshBody = (call: HubCall): HubCall => (call.renewBody ? { ...call, body: call.renewBody() } : call);

function responseTo(request: ClientRequest): Promise<{ status?: number; isHub: boolean; text: string }> {
  return new Promise((resolve, reject) => {
    request.on("error", reject).on("response", (response: IncomingMessage) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on("error", reject).on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > ANSWER_MAX_BYTES) request.destroy(new Error("its answer is too large"));
      });
      response.on("end", () => {
        const isHub = "sayso-protocol" in response.headers;
        resolve({ status: response.statusCode, isHub, text: Buffer.concat(chunks).toString() });
      });
    });
  });
}

function failureOf(url: string, request: ClientRequest, error: unknown): SaysoError {
  // A tunnel says for itself why it failed.
  if (error instanceof SaysoError) return error;
  const code = codeOf(error);
  if ((request.socket as TLSSocket | null)?.authorizationError) {
    const remedy = "if the hub signed it itself, name a copy in SAYSO_CA or `sayso join --ca`";
    return new SaysoError("bad_certificate", `the certificate of ${url} is not trusted (${messageOf(error)})`, remedy);
  }
  if (code === "EPROTO") return new SaysoError("no_daemon", `${url} does not speak TLS`, "check the URL and its port");
  const cause = code ?? messageOf(error);
  return request.reusedSocket || request.writableFinished || code === "ECONNRESET" || code === "EPIPE"
    ? new SaysoError("connection_lost", `the connection to the hub at ${url} was lost (${cause})`)
    : new SaysoError("no_daemon", `the hub at ${url} cannot be reached (${cause})`);
}
