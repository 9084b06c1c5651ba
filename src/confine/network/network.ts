// One session's network: its proxy, and the ports that are relayed out of it and into it.
import { once } from "node:events";
import { connect, type Server, type Socket } from "node:net";
import { SECOND } from "../../base/duration.js";
import { LOCALHOST } from "../../base/endpoint.js";
import { findHub } from "../../client/hub-address.js";
import type { Namespaces } from "../namespaces.js";
import type { Environment, Setting } from "../setting.js";
import { Callers, type CallingCommand, MARK } from "./callers.js";
import { Connections, splice } from "./connections.js";
import { Gate } from "./gate.js";
import { Inside } from "./inside.js";
import { PortsIn } from "./ports-in.js";
import { PortsOut } from "./ports-out.js";
import type { SessionProxy } from "./proxy.js";
import { HOST_TABLES, ifStillThere, type LocalAddress, LoopbackWatch } from "./tables.js";
import { loopbackPorts, upstreamPorts } from "./upstream.js";
import { PROXY, proxyVariables } from "./variables.js";

/** While a server is relayed, the process that dials it stays for this long after a connection. */
const DIALLER_IDLE_MS = 30 * SECOND;
/** The console's usual port. A page that a session served there could read the console's token. */
const CONSOLE_PORT = 7297;

/** Its methods must be called one at a time. */
export class Network {
  private readonly inside: Inside;
  private readonly callers: Callers;
  private readonly gate: Gate;
  private readonly connections = new Connections((sentence) => this.callers.newest?.tell("the limit", sentence));
  private readonly portsOut: PortsOut;
  private readonly portsIn: PortsIn;
  private readonly onHost: LoopbackWatch;
  private readonly inSession: LoopbackWatch;
  private proxyListener: Server | undefined;
  private proxy: Promise<SessionProxy> | undefined;

  constructor(namespaces: Namespaces) {
    this.inside = new Inside(namespaces);
    this.callers = new Callers(namespaces);
    this.portsOut = new PortsOut(this.inside, this.connections);
    this.portsIn = new PortsIn(this.inside, this.connections, (socket, place) => this.carryToHost(socket, place));
    this.gate = new Gate(this.callers, (port) => this.portsOut.has({ port }));
    this.onHost = new LoopbackWatch(HOST_TABLES, this.portsOut);
    this.inSession = new LoopbackWatch(namespaces.netTables, this.portsIn);
  }

  /** Makes the network ready for a command. */
  async enter(setting: Setting): Promise<CallingCommand> {
    if (!this.proxyListener) {
      this.reservePorts(setting);
      const listener = await this.inside.listen(PROXY);
      this.proxyListener = this.connections.accept(listener, (socket) => this.carryToProxy(socket));
    }
    await this.followPorts();
    return this.callers.add(setting);
  }

  /** What to lay over the rest of a command's environment. */
  variables({ mark }: CallingCommand, env: Environment): Environment {
    return { ...proxyVariables(env), [MARK]: mark };
  }

  /** Gives whole sentences on the connections and ports that did not work. */
  async leave(caller: CallingCommand, hasFailed: boolean): Promise<string[]> {
    this.gate.dropAbandoned();
    // If it failed for want of a port that the counts did not show, a second try finds that.
    if (hasFailed) this.onHost.forget();
    await this.portsOut.follow(this.ownPlaces());
    return [...this.callers.end(caller), ...this.portsOut.takeSentences()];
  }

  /** Is called a few times a second. `isBusy`: the session has processes. */
  async upkeep(isBusy: boolean): Promise<void> {
    this.gate.dropAbandoned();
    this.connections.freeBuffers();
    await (isBusy ? this.followPorts({ thorough: true }) : this.portsOut.follow([]));
    this.inside.restAfter(this.portsOut.size === 0 ? 0 : DIALLER_IDLE_MS);
  }

  close(): void {
    this.proxyListener?.close();
    for (const part of [this.portsOut, this.portsIn, this.connections, this.inside]) part.close();
    void this.proxy?.then((proxy) => proxy.close());
  }

  /** Where the session's own processes listen. */
  private ownPlaces(how?: { thorough: boolean }): LocalAddress[] {
    return this.inSession.look(how).filter(({ port }) => port !== PROXY.port);
  }

  private async followPorts(how?: { thorough: boolean }): Promise<void> {
    const own = this.ownPlaces(how);
    await this.portsOut.follow(own);
    await this.portsIn.follow(
      this.onHost.look(how).filter((place) => this.portsIn.has(place) || !own.some(({ port }) => port === place.port)),
    );
  }

  /** While the hub or the user's proxy restarts, a session that took its port would answer in its place. */
  private reservePorts({ stateDir, ticket, env }: Setting): void {
    const hubUrls = ifStillThere(() => findHub(stateDir, ticket.hub))?.urls ?? [];
    const proxyPorts = [...upstreamPorts(env), ...upstreamPorts({ https_proxy: ticket.proxy?.url ?? "" })];
    for (const port of [CONSOLE_PORT, ...loopbackPorts(hubUrls), ...proxyPorts]) this.portsOut.reserved.add(port);
  }

  private async carryToProxy(socket: Socket): Promise<void> {
    this.proxy ??= import("./proxy.js").then(({ SessionProxy }) => new SessionProxy(this.gate));
    (await this.proxy).take(socket);
  }

  private async carryToHost(socket: Socket, { address, port }: LocalAddress): Promise<void> {
    // A program whose own settings name the user's proxy gets the session's.
    if (upstreamPorts(this.callers.newest?.setting.env ?? {}).includes(port)) return this.carryToProxy(socket);
    await this.gate.pass(socket, { host: LOCALHOST, port });
    const target = connect({ host: address, port });
    await once(target, "connect");
    splice(socket, target);
  }
}
