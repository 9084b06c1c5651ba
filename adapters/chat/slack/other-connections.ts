import type { SocketModeReceiver } from "@slack/bolt";
import { backoffMs, pause } from "../../../src/base/backoff.js";
import type { Inbox } from "../../../src/model/channel.js";

/** Long enough for Slack to forget a socket that has just closed. */
export const RECOUNT_MS = 30_000;

const CONFLICT =
  "Another connection to this Slack app takes some of the presses. Stop the other daemon or program that uses the " +
  "app, or give each an app of its own. A connection that a network fault left behind goes by itself.";

/**
 * Notices that the app has connections besides this client's. Slack gives their number only in a new socket's hello,
 * and for a while counts one that a restart or a refresh has closed. So a surplus is reported only if a second socket,
 * opened later, is told of it too.
 */
export class OtherConnections {
  readonly #own = new Set<object>();
  #surplusesInARow = 0;
  #isRecounting = false;

  constructor(
    private readonly client: SocketModeReceiver["client"],
    private readonly inbox: Pick<Inbox, "conflict">,
    private readonly signal: AbortSignal,
    private readonly recountMs: number,
  ) {
    client.on("close", (socket: object) => this.#own.delete(socket));
  }

  greeted(socket: object, connections: number): void {
    this.#own.add(socket);
    this.#surplusesInARow = connections > this.#own.size ? this.#surplusesInARow + 1 : 0;
    if (this.#surplusesInARow === 0) this.inbox.conflict(undefined);
    else if (!this.#isRecounting) void this.#recount();
  }

  /** Goes on while there is a surplus, so that its end is noticed too. */
  async #recount(): Promise<void> {
    this.#isRecounting = true;
    for (let round = 1; this.#surplusesInARow > 0; round++) {
      await pause(backoffMs(round, this.recountMs, 10 * this.recountMs), this.signal);
      if (this.signal.aborted) return;
      const replaced = await this.#replaceSocket();
      if (replaced && this.#surplusesInARow > 1) this.inbox.conflict(CONFLICT);
    }
    this.#isRecounting = false;
  }

  /** If no new socket can be had, the old one serves on. */
  async #replaceSocket(): Promise<boolean> {
    const previous = this.client.websocket;
    try {
      await this.client.start();
    } catch {
      return false;
    }
    // A press may be on its way to the old socket.
    void pause(this.recountMs / 10, this.signal).then(() => previous?.disconnect());
    return true;
  }
}
