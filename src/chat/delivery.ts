import { setTimeout as sleep } from "node:timers/promises";
import type { Approvals } from "../approvals/approvals.js";
import { addressKey } from "../config/routing.js";
import type { Address, Channel } from "../model/channel.js";
import { ChatInbox } from "./inbox.js";
import { Lane } from "./lane.js";
import { Link, type LinkHealth } from "./link.js";

const STOP_GRACE_MS = 1500;

/** Connects the channels and keeps every chat in step with the ledger. */
export class Delivery {
  private readonly links = new Map<string, Link>();
  private readonly lanes = new Map<string, Lane>();

  constructor(
    private readonly approvals: Approvals,
    channels: ReadonlyMap<string, Channel>,
  ) {
    for (const [name, channel] of channels) this.links.set(name, new Link(name, channel, approvals.services.log));
  }

  /** Does not wait for any platform. */
  async start(): Promise<void> {
    const { routing, ledger } = this.approvals.services;
    await this.reroute();
    for (const address of [...routing.everyAddress(), ...(await ledger.read.cards.addresses())]) this.open(address);
    this.approvals.on("change", () => this.wake());
    for (const link of this.links.values()) {
      const inbox = new ChatInbox(this.approvals, link);
      void link.run({ press: (press) => inbox.press(press), text: (text) => inbox.text(text) }, () => this.wake());
    }
  }

  wake(): void {
    for (const lane of this.lanes.values()) lane.wake();
  }

  health(): Record<string, LinkHealth> {
    return Object.fromEntries([...this.links].map(([name, link]) => [name, link.health()]));
  }

  /** Gives a call under way a moment to be recorded, so that the next start does not repeat it. */
  async stop(): Promise<void> {
    const deadline = performance.now() + STOP_GRACE_MS;
    while (performance.now() < deadline && [...this.lanes.values()].some((lane) => lane.isBusy)) await sleep(20);
    const stopped = Promise.all([...this.links.values()].map((link) => link.stop()));
    await Promise.race([stopped, sleep(STOP_GRACE_MS, undefined, { ref: false })]);
  }

  private open(address: Address): void {
    const link = this.links.get(address.channel);
    const key = addressKey(address);
    if (link && !this.lanes.has(key)) this.lanes.set(key, new Lane(this.approvals.services, link, address));
  }

  /** Config may have changed since a pending request was made: its card belongs where config says now. */
  private reroute(): Promise<void> {
    const { routing } = this.approvals.services;
    return this.approvals.queue.push({
      async run({ records }) {
        const cards = new Map(
          (await records.cards.ofPending()).map((card) => [`${card.requestId} ${addressKey(card)}`, card]),
        );
        for (const { id, agent } of await records.requests.pending()) {
          const missing = routing.addresses(agent).filter((address) => !cards.delete(`${id} ${addressKey(address)}`));
          await records.cards.add(missing, { requestId: id });
        }
        for (const stray of cards.values()) if (!stray.ref) await records.cards.drop(stray.seq);
      },
    });
  }
}
