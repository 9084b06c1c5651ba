// The connections that the keeper carries for one session.
import type { Server, Socket } from "node:net";

const MAX_CONNECTIONS = 1000;
const MAX_SPENT_BYTES = 4 * 1024 * 1024;

export class Connections {
  private readonly open = new Set<Socket>();
  private hasCarried = false;

  /** `onFull` is given a sentence for each connection that is turned away. */
  constructor(private readonly onFull: (sentence: string) => void) {}

  /** Hands each of a listener's connections to `carry`. One whose carrying fails is reset. */
  accept(server: Server, carry: (socket: Socket) => Promise<void>): Server {
    return server.on("connection", (socket) => {
      socket.allowHalfOpen = true;
      socket.setNoDelay().on("error", () => undefined);
      if (this.open.size >= MAX_CONNECTIONS) {
        this.onFull(`A connection was refused, since this session has ${MAX_CONNECTIONS} open already.`);
        return reset(socket);
      }
      this.hasCarried = true;
      this.open.add(socket.once("close", () => this.open.delete(socket)));
      carry(socket).catch(() => reset(socket));
    });
  }

  /** V8 lets 30 MB of spent buffers pile up during a download, and an idle keeper would hold them for good. */
  freeBuffers(): void {
    if (this.hasCarried && process.memoryUsage().arrayBuffers > MAX_SPENT_BYTES) globalThis.gc?.();
    this.hasCarried = this.open.size > 0;
  }

  close(): void {
    for (const socket of this.open) socket.destroy();
  }
}

function reset(socket: Socket): void {
  // A socket that is already sending its end cannot be reset.
  if (socket.writable) socket.resetAndDestroy();
  else socket.destroy();
}

/** Joins two sockets. Each direction ends by itself, and a socket that breaks takes the other with it. */
export function splice(first: Socket, second: Socket): void {
  for (const [from, to] of [
    [first, second],
    [second, first],
  ] as const) {
    from.allowHalfOpen = true;
    from.setNoDelay().on("error", () => undefined);
    const onClose = (): void => {
      if (!from.readableEnded || !from.writableFinished) reset(to);
    };
    if (from.destroyed) onClose();
    else from.once("close", onClose).pipe(to);
  }
}
