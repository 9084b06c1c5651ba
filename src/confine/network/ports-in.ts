// Each port that listens on the host's loopback has a stand-in in the session, such as for a local database.
import type { Server, Socket } from "node:net";
import type { Connections } from "./connections.js";
import type { Inside } from "./inside.js";
import type { LocalAddress, OwnListeners } from "./tables.js";

const MAX_PLACES = 1000;

const keyOf = ({ address, port }: LocalAddress): string => `${address} ${port}`;

export class PortsIn implements OwnListeners {
  /** One that could not be opened has no server, and is tried again once the host has closed and opened its own. */
  private readonly standIns = new Map<string, Server | undefined>();

  constructor(
    private readonly inside: Inside,
    private readonly connections: Connections,
    private readonly carry: (socket: Socket, place: LocalAddress) => Promise<void>,
  ) {}

  get size(): number {
    return this.standIns.size;
  }

  has(place: LocalAddress): boolean {
    return this.standIns.get(keyOf(place)) !== undefined;
  }

  /** `listening` is all that needs a stand-in. */
  async follow(listening: LocalAddress[]): Promise<void> {
    const wanted = new Map(listening.slice(0, MAX_PLACES).map((place) => [keyOf(place), place]));
    for (const [key, server] of this.standIns) {
      if (wanted.has(key)) continue;
      server?.close();
      this.standIns.delete(key);
    }
    const missing = [...wanted].filter(([key]) => !this.standIns.has(key));
    await Promise.all(
      missing.map(async ([key, place]) => {
        const server = await this.inside.listen(place).catch(() => undefined);
        this.standIns.set(key, server && this.connections.accept(server, (socket) => this.carry(socket, place)));
      }),
    );
  }

  close(): void {
    for (const server of this.standIns.values()) server?.close();
  }
}
