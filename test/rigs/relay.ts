// A stretch of network between a process and a loopback server, which a test can break.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export class Relay {
  /** The URL that was given, through the relay. */
  url = "";
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((near) => this.join(near));
  /** While it stalls: all that has yet to be passed on. */
  private held: (() => void)[] | undefined;
  private isRefusing = false;

  private constructor(private readonly port: number) {}

  static async to(url: string) {
    const through = new URL(url);
    const relay = new Relay(Number(through.port));
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    through.port = String((relay.server.address() as AddressInfo).port);
    relay.url = through.href;
    return relay;
  }

  /** Ends every connection, and both sides notice. New ones work. False if there was none. */
  cut() {
    for (const socket of this.sockets) socket.destroy();
    return this.sockets.size > 0;
  }

  /** The same, and for new ones too. */
  refuse() {
    this.isRefusing = true;
    this.cut();
  }

  /** Nothing passes, not even a hang-up, and neither side is told. */
  stall() {
    this.held ??= [];
  }

  mend() {
    const { held = [] } = this;
    this.held = undefined;
    this.isRefusing = false;
    for (const pass of held) pass();
  }

  close() {
    this.server.close();
    this.cut();
  }

  private join(near: Socket) {
    if (this.isRefusing) return void near.destroy();
    const far = connect(this.port, "127.0.0.1");
    const send = (pass: () => void) => (this.held ? this.held.push(pass) : pass());
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as [Socket, Socket][]) {
      this.sockets.add(from.setNoDelay());
      from.on("error", () => {});
      from.on("data", (chunk) => send(() => to.write(chunk)));
      from.on("close", () => {
        this.sockets.delete(from);
        send(() => to.end());
      });
    }
  }
}
