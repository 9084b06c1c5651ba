// What listens in a session is reached at the same port of the host's loopback, as by the user's browser.
import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { codeOf } from "../../base/error.js";
import { type Connections, splice } from "./connections.js";
import type { Inside } from "./inside.js";
import { LOOPBACKS, type LocalAddress, type OwnListeners } from "./tables.js";

const MAX_PORTS = 200;
/** The host has no IPv6. */
const NO_SUCH_ADDRESS = ["EADDRNOTAVAIL", "EAFNOSUPPORT"];

export class PortsOut implements OwnListeners {
  private readonly relays = new Map<number, Server[]>();
  private listening: LocalAddress[] = [];
  /** The ports that could not be relayed, each with a sentence until that has been told. */
  private readonly failed = new Map<number, string | undefined>();
  /** The host's ports that a session must never get, even while they are free. */
  readonly reserved = new Set<number>();

  constructor(
    private readonly inside: Inside,
    private readonly connections: Connections,
  ) {}

  get size(): number {
    return this.relays.size;
  }

  has({ port }: Pick<LocalAddress, "port">): boolean {
    return this.relays.has(port);
  }

  /** `listening` is all that the session's own processes listen at. */
  async follow(listening: LocalAddress[]): Promise<void> {
    this.listening = listening;
    const ports = new Set(listening.map(({ port }) => port));
    for (const port of [...this.relays.keys(), ...this.failed.keys()]) if (!ports.has(port)) this.drop(port);
    for (const port of ports) if (!this.relays.has(port) && this.relays.size < MAX_PORTS) await this.relay(port);
  }

  takeSentences(): string[] {
    const sentences = [...this.failed.values()].flatMap((sentence) => sentence ?? []);
    for (const port of this.failed.keys()) this.failed.set(port, undefined);
    return sentences;
  }

  close(): void {
    for (const port of this.relays.keys()) this.drop(port);
  }

  private drop(port: number): void {
    for (const server of this.relays.get(port) ?? []) server.close();
    this.relays.delete(port);
    this.failed.delete(port);
  }

  /** It takes both addresses or neither, or else `localhost` could lead the clients of a host's service into the session. */
  private async relay(port: number): Promise<void> {
    const servers: Server[] = [];
    try {
      if (this.reserved.has(port)) throw new Error("reserved");
      for (const host of LOOPBACKS) {
        const server = this.serve({ address: host, port }).listen({ host, port });
        await once(server, "listening").then(
          () => servers.push(server),
          (error: unknown) => (NO_SUCH_ADDRESS.includes(codeOf(error) ?? "") ? undefined : Promise.reject(error)),
        );
      }
      this.relays.set(port, servers);
      this.failed.delete(port);
    } catch {
      for (const server of servers) server.close();
      const sentence = `Port ${port} is taken on the host, so only this session's commands reach the server there. For the user's browser, use another port.`;
      if (!this.failed.has(port)) this.failed.set(port, sentence);
    }
  }

  private serve({ address, port }: LocalAddress): Server {
    const server = createServer().on("error", () => undefined);
    return this.connections.accept(server, async (socket) => {
      const places = this.listening.filter((place) => place.port === port);
      const place = places.find((one) => one.address === address) ?? places[0] ?? { address, port };
      splice(socket, await this.inside.dial(place));
    });
  }
}
