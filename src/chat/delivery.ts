import { setTimeout as sleep } from "node:timers/promises";
import { addressKey } from "../config/routing.js";
import type { Address, Channel, ChannelHealth } from "../model/channel.js";
import { Connection } from "./connection.js";
import { ChatInbox, type ChatParts } from "./inbox.js";
import { ChatSender } from "./sender.js";

const STOP_GRACE_MS = 1500;

/** Connects the channels and keeps every chat in step with the ledger. */
export class Delivery {
  private readonly connections = new Map<string, Connection>();
  private readonly senders = new Map<string, ChatSender>();

  constructor(
    private readonly parts: ChatParts,
    channels: ReadonlyMap<string, Channel>,
  ) {
    for (const [name, channel] of channels) this.connections.set(name, new Connection(name, channel, parts.log));
  }

  /** Does not wait for any platform. */
  async start(): Promise<void> {
    const { routing, ledger } = this.parts;
    await this.reroute();
    for (const address of [...routing.everyAddress(), ...(await ledger.read.cards.addresses())]) this.open(address);
    for (const connection of this.connections.values()) {
      const inbox = new ChatInbox(this.parts, connection, () => this.wake());
      void connection.run({ press: (press) => inbox.press(press), text: (text) => inbox.text(text) }, () =>
        this.wake(),
      );
    }
  }

  /** Call it when the ledger may hold something new to send. */
  wake(): void {
    for (const sender of this.senders.values()) sender.wake();
  }

  health(): Record<string, ChannelHealth> {
    return Object.fromEntries([...this.connections].map(([name, connection]) => [name, connection.health()]));
  }

  /** Gives a call under way a moment to be recorded, so that the next start does not repeat it. */
  async stop(): Promise<void> {
    const deadline = performance.now() + STOP_GRACE_MS;
    while (performance.now() < deadline && [...this.senders.values()].some((sender) => sender.isBusy)) await sleep(20);
    const stopped = Promise.all([...this.connections.values()].map((connection) => connection.stop()));
    await Promise.race([stopped, sleep(STOP_GRACE_MS, undefined, { ref: false })]);
  }

  private open(address: Address): void {
    const connection = this.connections.get(address.channel);
    const key = addressKey(address);
    if (connection && !this.senders.has(key)) this.senders.set(key, new ChatSender(this.parts, connection, address));
  }

  /** Config may have changed since a pending request was made: its card belongs where config says now. */
  private reroute(): Promise<void> {
    const { routing, ledger } = this.parts;
    const nameOf = (id: string | undefined, address: Address): string => `${id} ${addressKey(address)}`;
    return ledger.write(async ({ cards, requests }) => {
      const queued = await cards.ofPending();
      const existing = new Set(queued.map((card) => nameOf(card.requestId, card)));
      const wanted = new Set<string>();
      for (const { id, agent } of await requests.pending()) {
        const addresses = routing.addresses(agent);
        for (const address of addresses) wanted.add(nameOf(id, address));
        const missing = addresses.filter((address) => !existing.has(nameOf(id, address)));
        await cards.add(missing, { requestId: id });
      }
      // A card that was posted stays, so that it still shows the outcome.
      for (const card of queued.filter(({ ref }) => !ref)) {
        if (wanted.has(nameOf(card.requestId, card))) await cards.retry(card.seq);
        else await cards.drop(card.seq);
      }
    });
  }
}
