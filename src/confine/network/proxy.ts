// A session's HTTP proxy. It is loaded with the first connection, so a keeper that carries none stays small.
import type { lookup } from "node:dns";
import { Agent } from "node:http";
import { isIP, type LookupFunction, type Socket } from "node:net";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import { endpointHost, LOCALHOST } from "../../base/endpoint.js";
import { messageOf } from "../../base/error.js";
import type { Gate } from "./gate.js";

/** A second lookup could give another answer than the one that was checked. */
function answerWith(addresses: string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_name, options, done) =>
    process.nextTick(() => (options.all ? done(null, all) : done(null, all[0]?.address ?? "", all[0]?.family)));
}

// proxy-chain knows its errors by this name, which bundling changes.
Object.defineProperty(RequestError, "name", { value: "RequestError" });

const refusal = (sentence: string, status: number): Error => new RequestError(`sayso: ${sentence}\n`, status);

export class SessionProxy {
  private readonly server = new Server({ authRealm: "sayso", prepareRequestFunction: (asked) => this.prepare(asked) });
  /** Its sockets are this session's alone. */
  private readonly httpAgent = new Agent({ keepAlive: true, timeout: 5000 });

  constructor(private readonly gate: Gate) {}

  take(socket: Socket): void {
    this.server.server.emit("connection", socket);
  }

  close(): void {
    this.httpAgent.destroy();
  }

  private async prepare({
    request,
    hostname,
    port,
    isHttp,
  }: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const host = endpointHost(hostname);
    if (host === undefined || !port) throw refusal("That is no host and port.", 400);
    // The next proxy must be given the host that was checked, and no text that it could read otherwise.
    if (isHttp) request.url = Object.assign(new URL(request.url ?? ""), { username: "", password: "" }).href;
    else if (host !== LOCALHOST) request.url = `${host}:${port}`;
    const { socket } = request;
    const giveUp = (): unknown => socket.destroy();
    socket.once("end", giveUp);
    try {
      const route = await this.gate.pass(socket, { host, port, isPlainHttp: isHttp });
      if ("upstream" in route) return { upstreamProxyUrl: route.upstream, httpAgent: this.httpAgent };
      return { dnsLookup: answerWith(route.addresses) as typeof lookup, httpAgent: this.httpAgent };
    } catch (error) {
      throw refusal(messageOf(error), 403);
    } finally {
      socket.off("end", giveUp);
    }
  }
}
