// Keeps connections that have shown no token from filling a hub's port.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { SECOND } from "../../base/duration.js";

const MAX_STRANGERS_FROM_ONE_ADDRESS = 1000;
const STRANGER_IDLE_SECONDS = 5;

/** The connections that have yet to show a token, by address, and then by port with the oldest first. */
export class Strangers {
  private readonly byAddress = new Map<string | undefined, Map<number | undefined, Socket>>();

  /** The oldest makes way, so that those who hold connections open cannot lock out a machine at the same address. */
  add(socket: Socket): void {
    const { remoteAddress, remotePort } = socket;
    const others = this.byAddress.get(remoteAddress) ?? new Map<number | undefined, Socket>();
    const [oldest] = others;
    if (oldest && others.size >= MAX_STRANGERS_FROM_ONE_ADDRESS) {
      others.delete(oldest[0]);
      oldest[1].destroy();
    }
    this.byAddress.set(remoteAddress, others.set(remotePort, socket));
    socket.once("close", () => this.remove({ remoteAddress, remotePort }));
  }

  /** Unless this call shows a token, a stranger's connection may then be idle only briefly. */
  limitIdling({ socket }: IncomingMessage, outgoing: ServerResponse): void {
    const isStranger = (): boolean => this.byAddress.get(socket.remoteAddress)?.has(socket.remotePort) === true;
    if (!isStranger()) return;
    outgoing.setHeader("keep-alive", `timeout=${STRANGER_IDLE_SECONDS}`);
    outgoing.once("finish", () => {
      // Node has just set its own timeout, if no further call is under way. The extra second is for a call on its way.
      if (socket.timeout && isStranger()) socket.setTimeout((STRANGER_IDLE_SECONDS + 1) * SECOND);
    });
  }

  /** It goes by address and port, since a TLS socket is another object than the one that was accepted. */
  remove({ remoteAddress, remotePort }: Pick<Socket, "remoteAddress" | "remotePort">): void {
    const others = this.byAddress.get(remoteAddress);
    others?.delete(remotePort);
    if (others?.size === 0) this.byAddress.delete(remoteAddress);
  }
}
